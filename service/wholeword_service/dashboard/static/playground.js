// The server draws the playground's tokens. This module fetches them, and highlights those that cover the same text.

import { attempt, fetchHtml, refresher } from "./api.js";
import { showTip } from "./common.js";
import { keepInHistory, markInvalid, setValue } from "./controls.js";

function highlightOverlapping(cuts, event) {
  const token = event.target.closest("[data-id]");
  for (const lit of cuts.querySelectorAll(".lit")) lit.classList.remove("lit");
  if (!token) return;
  const [start, end] = [Number(token.dataset.start), Number(token.dataset.end)];
  for (const other of cuts.querySelectorAll("[data-id]")) {
    if (other === token || (other.dataset.start < end && other.dataset.end > start)) other.classList.add("lit");
  }
}

// Each list scrolls by itself, since the steps of two tokenizers differ in height.
function step(dialog, direction) {
  for (const current of dialog.querySelectorAll("[aria-current]")) {
    const [list, next] = [current.parentElement, direction > 0 ? current.nextElementSibling : current.previousElementSibling];
    if (!next) continue;
    current.ariaCurrent = null;
    next.ariaCurrent = "step";
    list.scrollTop = Math.min(next.offsetTop, Math.max(list.scrollTop, next.offsetTop + next.offsetHeight - list.clientHeight));
  }
}

function start(form) {
  const [cuts, dialog, counts] = ["cuts", "steps", "counts"].map((id) => document.getElementById(id));
  const { text, sample, seed, "draw-again": again } = form.elements;
  const tokenizers = () => new FormData(form).getAll("tokenizer");
  const describe = (panel) => `${panel.ariaLabel}: ${panel.querySelector(".total strong").textContent} tokens`;

  function load() {
    again.hidden = !sample.checked;
    const request = { tokenizers: tokenizers(), text: text.value, sample: sample.checked ? { seed: Number(seed.value) } : null };
    return fetchHtml("/playground/encode", request);
  }
  const refresh = refresher(cuts, load, (failure) => {
    counts.textContent = [...cuts.querySelectorAll(".panel")].map(describe).join(". ");
    markInvalid(form.querySelectorAll("[name=tokenizer]"), failure);
  });

  async function explain(word) {
    if (!word) return;
    await attempt(async () => {
      dialog.innerHTML = await fetchHtml("/playground/explain", { tokenizers: tokenizers(), text: word.dataset.word });
      dialog.showModal();
    });
  }

  keepInHistory(form);
  form.addEventListener("input", ({ target }) => {
    if (target.name === "tokenizer") {
      history.replaceState(history.state, "", `?${new URLSearchParams(tokenizers().map((id) => ["tokenizer", id]))}`);
    }
    if (target.name !== "ids") refresh();
  });
  again.addEventListener("click", () => setValue(seed, Number(seed.value) + 1));
  form.addEventListener("click", ({ target }) => target.dataset.example && setValue(text, target.dataset.example));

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
