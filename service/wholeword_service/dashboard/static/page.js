// Every page loads this module. It handles local times, renaming, deleting, POST buttons and live regions.

import "./common.js";
import { attempt, element, fetchHtml, parseHtml, refresher, send, sleep, withRoot } from "./api.js";

const POLL_MILLISECONDS = 800;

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
    const [dependents, confirm] = ["[data-dependents]", ".danger"].map((selector) => dialog.querySelector(selector));
    dialog.querySelector("h2 bdi").textContent = name;
    dependents.replaceChildren();
    confirm.disabled = true;
    refresher(dependents, () => fetchHtml(`/dependents/${url.split("/").pop()}`), () => (confirm.disabled = false))();
    openDialog(dialog, async () => {
      await send("DELETE", url);
      if (after) location.replace(withRoot(after));
      else location.reload();
    });
  },
};

// A button with `data-then` leads to what its request has made. Any other reloads the page.
async function post(button) {
  const { post: path, json, then } = button.dataset;
  button.disabled = true;
  const failure = await attempt(async () => {
    const { id } = await send("POST", path, json && JSON.parse(json));
    if (then) location.assign(withRoot(`/${then}/${id}`));
    else location.reload();
  });
  button.disabled = !failure;
}

document.addEventListener("click", ({ target }) => {
  const data = target.closest("button")?.dataset ?? {};
  if ("close" in data) target.closest("dialog").close();
  if (data.dialog) DIALOGS[data.dialog](document.getElementById(data.dialog), data);
  if (data.post) post(target.closest("button"));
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
    const page = parseHtml(await fetchHtml(location.href));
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
// A page that the browser kept whole for Back may list what has since been renamed or deleted.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
