// This module looks up text in a vocabulary, and trains again without the entries that a user has ticked.
// The text goes only in a request's body.

import { attempt, fetchHtml, refresher, send, withRoot } from "./api.js";
import { keepInHistory } from "./controls.js";

function startLookup(form) {
  const text = () => form.elements.text.value.trim();
  const refresh = refresher(document.getElementById("found"), () => text() && fetchHtml(form.dataset.find, { text: text() }));
  form.addEventListener("input", refresh);
  if (keepInHistory(form)) refresh();
}

function startTicking(form) {
  const [main, button, ticked] = [document.getElementById("main"), form.elements[0], new Set(history.state?.ticked)];

  function showTicks() {
    for (const box of main.querySelectorAll("[data-entry]")) box.checked = ticked.has(box.dataset.entry);
  }

  function update() {
    showTicks();
    history.replaceState({ ...history.state, ticked: [...ticked] }, "");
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
  form.addEventListener("submit", async () => {
    button.disabled = true;
    await attempt(async () => {
      const job = await send("POST", form.dataset.exclude, { entries: [...ticked].map(Number) });
      location.assign(withRoot(`/jobs/${job.id}`));
    }, form.querySelector("[data-errors]"));
    button.disabled = false;
  });
  update();
}

document.querySelectorAll("[data-find]").forEach(startLookup);
document.querySelectorAll("[data-exclude]").forEach(startTicking);
