// The server draws the playground's tokens. This module fetches them, and highlights those that cover the same text.

import { attempt, fetchHtml, refresher, checkedInOrder } from "./api.js";
import { showTip } from "./common.js";

function highlightOverlapping(cuts, event) {
  const token = event.target.closest("[data-id]");
  for (const lit of cuts.querySelectorAll(".lit")) lit.classList.remove("lit");
  if (!token) return;
  const [start, end] = [Number(token.dataset.start), Number(token.dataset.end)];
  for (const other of cuts.querySelectorAll("[data-id]")) {
    if (other === token || (other.dataset.start < end && other.dataset.end > start)) other.classList.add("lit");
  }
}

function step(dialog, direction) {
  for (const current of dialog.querySelectorAll("[aria-current]")) {
    const next = direction > 0 ? current.nextElementSibling : current.previousElementSibling;
    if (!next) continue;
    current.ariaCurrent = null;
    next.ariaCurrent = "step";
    next.scrollIntoView({ block: "nearest" });
  }
}

function start(form) {
  const [cuts, dialog, counts] = ["cuts", "steps", "counts"].map((id) => document.getElementById(id));
  const checkedValues = checkedInOrder(form);
  const { text, sample, "draw-again": again } = form.elements;
  let seed = 1;

  const refresh = refresher(cuts, async () => {
    again.hidden = !sample.checked;
    const request = { tokenizers: checkedValues("tokenizer"), text: text.value, sample: sample.checked ? { seed } : null };
    cuts.innerHTML = await fetchHtml("/playground/encode", request);
    const describe = (panel) => `${panel.ariaLabel}: ${panel.querySelector(".total strong").textContent} tokens`;
    counts.textContent = [...cuts.querySelectorAll(".panel")].map(describe).join(". ");
  });

  async function explain(word) {
    if (!word) return;
    await attempt(async () => {
      const request = { tokenizers: checkedValues("tokenizer"), text: word.dataset.word };
      dialog.innerHTML = await fetchHtml("/playground/explain", request);
      dialog.showModal();
    });
  }

  form.addEventListener("input", ({ target }) => {
    if (target.name === "tokenizer") {
      history.replaceState(null, "", `?${new URLSearchParams(checkedValues("tokenizer").map((id) => ["tokenizer", id]))}`);
    }
    if (target.name) refresh();
  });
  again.addEventListener("click", () => {
    seed += 1;
    refresh();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("click", ({ target }) => {
    if (!target.dataset.example) return;
    text.value = target.dataset.example;
    refresh();
  });

  cuts.addEventListener("pointerover", (event) => highlightOverlapping(cuts, event));
  cuts.addEventListener("pointermove", ({ target, clientX, clientY }) => {
    const token = target.closest(".token");
    if (token) showTip(`id ${token.dataset.id}`, clientX, clientY);
  });
  cuts.addEventListener("click", ({ target }) => explain(target.closest(".word")));
  cuts.addEventListener("keydown", (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    explain(event.target.closest(".word"));
  });

  dialog.addEventListener("click", ({ target }) => target.dataset.step && step(dialog, Number(target.dataset.step)));
  dialog.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowLeft" || key === "ArrowRight") step(dialog, key === "ArrowLeft" ? -1 : 1);
  });
  refresh();
}

document.querySelectorAll("#trial").forEach(start);
