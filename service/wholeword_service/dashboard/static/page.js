// Every page loads this module. It handles local times, renaming, deleting, POST buttons and live regions.

import "./common.js";
import { attempt, element, fetchHtml, sleep, send } from "./api.js";

const POLL_MILLISECONDS = 800;
const PAGES = { tokenizer: "tokenizers", comparison: "comparisons" };

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

function openDialog(dialog, work) {
  const errors = dialog.querySelector("[data-errors]");
  errors.replaceChildren();
  dialog.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    attempt(work, errors);
  };
  dialog.showModal();
}

const DIALOGS = {
  rename(dialog, { url, name }) {
    const input = dialog.querySelector("input");
    input.value = name;
    openDialog(dialog, async () => {
      await send("PATCH", url, { name: input.value });
      location.reload();
    });
    input.select();
  },
  delete(dialog, { url, name, after }) {
    const leave = () => (after ? location.replace(after) : location.reload());
    dialog.querySelector("bdi").textContent = name;
    openDialog(dialog, async () => {
      const { remaining } = await (await send("DELETE", url)).json();
      if (!remaining.length) return leave();
      dialog.close();
      showRemaining(remaining, leave);
    });
  },
};

function showRemaining(remaining, leave) {
  const dialog = document.getElementById("deleted");
  const link = ({ kind, id, name }) => element("li", {}, element("a", { href: `/${PAGES[kind]}/${id}` }, name));
  dialog.querySelector("ul").replaceChildren(...remaining.map(link));
  dialog.addEventListener("close", leave);
  dialog.showModal();
}

document.addEventListener("click", ({ target }) => {
  const data = target.closest("button")?.dataset ?? {};
  if ("close" in data) target.closest("dialog").close();
  if (data.dialog) DIALOGS[data.dialog](document.getElementById(data.dialog), data);
  if (data.post) attempt(() => send("POST", data.post).then(() => location.reload()));
});

function replaceKeepingFocus(region, fresh) {
  const controls = () => [...region.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = controls().indexOf(document.activeElement);
  region.replaceChildren(...fresh.childNodes);
  controls()[focused]?.focus({ preventScroll: true });
}

// Fetch a region again for as long as the server marks it as live.
async function pollRegion(region) {
  let isLive = true;
  const poll = async () => {
    const page = new DOMParser().parseFromString(await fetchHtml(location.href), "text/html");
    const fresh = page.getElementById(region.id);
    isLive = fresh?.hasAttribute("data-live");
    if (!isLive && (!fresh || region.id !== "listed")) {
      // When a job or a corpus is done, more of the page changes than this region.
      const result = page.querySelector("[data-result]");
      return result ? location.replace(result.getAttribute("href")) : location.reload();
    }
    showLocalTimes(fresh);
    if (fresh.innerHTML !== region.innerHTML) replaceKeepingFocus(region, fresh);
  };
  const errors = element("div");
  region.before(errors);
  errors.dataset.errors = "";
  while (isLive) {
    await sleep(POLL_MILLISECONDS);
    if (!document.hidden && !document.querySelector("dialog[open]") && (await attempt(poll, errors))) {
      await sleep(5 * POLL_MILLISECONDS);
    }
  }
}

// A file dropped beside its target would replace the page, and the form with it.
for (const type of ["dragover", "drop"]) {
  document.addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files") && event.target.type !== "file") event.preventDefault();
  });
}

showLocalTimes(document);
document.querySelectorAll("[data-live]").forEach(pollRegion);
