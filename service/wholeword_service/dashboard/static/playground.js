// The playground. The server draws the tokens; this asks for them, and links what covers the same text.

import { attempt, fetchHtml, refresher, tickedInOrder } from "./api.js";
import { showTip } from "./common.js";

function lightUp(cuts, event) {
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
  const ticked = tickedInOrder(form);
  const { text, sample, "draw-again": again } = form.elements;
  let seed = 1;

  const refresh = refresher(cuts, async () => {
    again.hidden = !sample.checked;
    const trial = { tokenizers: ticked("tokenizer"), text: text.value, sample: sample.checked ? { seed } : null };
    cuts.innerHTML = await fetchHtml("/playground/encode", trial);
    const said = (panel) => `${panel.ariaLabel}: ${panel.querySelector(".total strong").textContent} tokens`;
    counts.textContent = [...cuts.querySelectorAll(".panel")].map(said).join(". ");
  });

  async function explain(word) {
    if (!word) return;
    await attempt(async () => {
      const trial = { tokenizers: ticked("tokenizer"), text: word.dataset.word };
      dialog.innerHTML = await fetchHtml("/playground/explain", trial);
      dialog.showModal();
    });
  }

  form.addEventListener("input", ({ target }) => {
    if (target.name === "tokenizer") {
      history.replaceState(null, "", `?${new URLSearchParams(ticked("tokenizer").map((id) => ["tokenizer", id]))}`);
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

  cuts.addEventListener("pointerover", (event) => lightUp(cuts, event));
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
