// This module looks up text in a vocabulary, and trains again without the entries that a user has ticked.
// The text goes only in a request's body.

import { attempt, fetchHtml, refresher, send } from "./api.js";

function startLookup(form) {
  const [input, found] = [form.elements[0], document.getElementById("found")];
  const refresh = refresher(found, async () => {
    const text = input.value.trim();
    // If the request fails, the answer for an earlier text must not stay on the page.
    let html = "";
    try {
      html = text && (await fetchHtml(form.dataset.find, { text }));
    } finally {
      found.innerHTML = html;
      found.hidden = !html;
    }
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", refresh);
}

function startTicking(form) {
  const [main, button, ticked] = [document.getElementById("main"), form.elements[0], new Set()];

  function showTicks() {
    for (const box of main.querySelectorAll("[data-entry]")) box.checked = ticked.has(box.dataset.entry);
  }

  function update() {
    showTicks();
    form.hidden = !ticked.size;
    form.querySelector("[role=status]").textContent = ticked.size === 1 ? "1 entry is ticked." : `${ticked.size} entries are ticked.`;
  }

  // Paging, filtering and looking up replace the rows, and the ticks must outlast that.
  new MutationObserver(showTicks).observe(main, { childList: true, subtree: true });
  main.addEventListener("change", ({ target }) => {
    if (!target.dataset.entry) return;
    ticked[target.checked ? "add" : "delete"](target.dataset.entry);
    update();
  });
  form.addEventListener("reset", () => {
    ticked.clear();
    update();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = true;
    await attempt(async () => {
      const job = await (await send("POST", form.dataset.exclude, { entries: [...ticked].map(Number) })).json();
      location.assign(`/jobs/${job.id}`);
    }, form.querySelector("[data-errors]"));
    button.disabled = false;
  });
}

document.querySelectorAll("[data-find]").forEach(startLookup);
document.querySelectorAll("[data-exclude]").forEach(startTicking);
