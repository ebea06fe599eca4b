// This module submits the forms for training, comparing and importing to the API as JSON.

import { RequestError, attempt, fetchHtml, sleep, refresher, send, checkedInOrder } from "./api.js";
import { startUploader } from "./upload.js";

const PARSERS = { number: Number, flag: (text) => text === "true", words: (text) => text.split(/\s+/) };

function buildRequest(form, checkedValues) {
  const request = {};
  for (const { name, type, value, checked, dataset } of form.elements) {
    if (!name || !value.trim() || (["checkbox", "radio"].includes(type) && !checked)) continue;
    const parsed = (PARSERS[dataset.type] ?? String)(value.trim());
    if (type === "checkbox" && dataset.type !== "flag") request[name] ??= checkedValues(name);
    else request[name] = dataset.type === "words" ? [...(request[name] ?? []), ...parsed] : parsed;
  }
  if (form.querySelector("[data-sending]:not([hidden])")) {
    throw new RequestError({ message: "A file is still being uploaded.", fix: "Wait for it to finish." });
  }
  if (form.dataset.send === "/v1/comparisons" && !request.tokenizers) {
    throw new RequestError({ message: "There is no tokenizer to compare.", fix: "Tick some, or type their names." });
  }
  return form.dataset.send === "/v1/jobs" ? withCorpora(form, request) : request;
}

function withCorpora(form, { corpus, ...request }) {
  if (!corpus) throw new RequestError({ message: "There is no text to train on.", fix: "Drop some files, or choose a corpus." });
  const weights = new Map([[corpus, 1]]);
  for (const { value, dataset } of form.querySelectorAll("[data-weight]")) {
    if (value) weights.set(dataset.weight, Number(value));
  }
  return { ...request, corpora: [...weights].map(([id, weight]) => ({ id, weight })) };
}

function markInvalidFields(form, fieldErrors) {
  const names = fieldErrors.map(({ field }) => field.split(".")[0]);
  for (const control of form.elements) {
    control.ariaInvalid = names.includes(control.name) ? "true" : null;
    if (control.ariaInvalid) reveal(control);
  }
}

function reveal(control) {
  const section = control.closest("details");
  if (section) section.open = true;
}

function startForm(form) {
  const checkedValues = checkedInOrder(form);
  const button = form.querySelector("[type=submit]");
  form.addEventListener("invalid", ({ target }) => reveal(target), true);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    const failure = await attempt(async () => {
      const created = await (await send("POST", form.dataset.send, buildRequest(form, checkedValues))).json();
      location.assign(`/${form.dataset.then}/${created.id}`);
    }, document.getElementById("form-errors"));
    if (!failure) return;
    button.ariaDisabled = "false";
    markInvalidFields(form, failure.fieldErrors);
  });
  addEventListener("pageshow", () => (button.ariaDisabled = "false"));
}

// Show what was read from the chosen corpus or glossary, and update it while the reading goes on.
function startSummary(container) {
  const menu = document.getElementById(container.dataset.summary);
  const refresh = refresher(container, async () => {
    container.innerHTML = menu.value && (await fetchHtml(`/${menu.dataset.lists}/${menu.value}/summary`));
    if (container.querySelector("[data-live]")) sleep(400).then(refresh);
  });
  function follow() {
    const { domain } = menu.selectedOptions[0].dataset;
    if (domain && !menu.form.querySelector("[data-chosen]")) menu.form.elements.preset.value = domain;
    followPreset(menu.form);
    refresh();
  }
  menu.addEventListener("change", follow);
  follow();
}

// The presets for confidential text tick "Drop identifiers", until the user has made that choice.
function followPreset(form) {
  const box = form.elements.drop_identifiers;
  if (box && !("decided" in box.dataset)) box.checked = !!form.querySelector("[data-confidential]:checked");
}

function choose({ upload: collection, menu: menuId }, { id, name, domain }) {
  const menu = document.querySelector(menuId ? `#${menuId}` : `[data-picker] [data-lists=${collection}]`);
  if (!menu) return location.assign(`/${collection}/${id}`);
  for (const each of document.querySelectorAll(`[data-lists=${collection}]`)) each.add(new Option(name, id), 1);
  menu.value = id;
  if (domain) menu.selectedOptions[0].dataset.domain = domain;
  menu.closest("[data-picker]")?.removeAttribute("hidden");
  menu.dispatchEvent(new Event("change"));
}

document.querySelectorAll("[data-send]").forEach(startForm);
document.querySelectorAll("[data-summary]").forEach(startSummary);
for (const preset of document.getElementsByName("preset")) {
  preset.addEventListener("change", () => {
    preset.dataset.chosen = "";
    followPreset(preset.form);
  });
}
for (const box of document.getElementsByName("drop_identifiers")) {
  box.addEventListener("change", () => (box.dataset.decided = ""));
}
for (const uploader of document.querySelectorAll("[data-upload]")) {
  startUploader(uploader, (created) => choose(uploader.dataset, created));
}
