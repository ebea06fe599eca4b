// This module sends a form to the API as JSON. `parts/forms.html` describes the attributes that it reads.

import { RequestError, attempt, element, fetchHtml, refresher, send, sleep, withRoot } from "./api.js";
import { keepInHistory, markInvalid, reveal, setValue, wordsOf } from "./controls.js";
import { startUploader } from "./upload.js";

const HUB = "hub";
const PARSERS = {
  text: String,
  number: Number,
  flag: (text) => text === "true",
  item: (text) => [text],
  words: wordsOf,
  // The comma in 2,500 does not separate two numbers.
  numbers: (text) => wordsOf(text.replace(/(?<=\d),(?=\d{3}\b)/g, "")),
  lines: (text) => text.split(/\s*\n\s*/),
  weighted: (id, menu) => [{ id, weight: Number(menu.closest("[data-row]").querySelector("input").value || 1) }],
};

const menusOf = (source) => [...source.querySelectorAll("[data-row] select")];

function buildRequest(form) {
  for (const source of form.querySelectorAll("[data-missing]")) {
    const menus = menusOf(source);
    if (!menus.some(({ value }) => value)) throw RequestError.of(source.dataset.missing, "Drop a file, or choose one.", menus[0].name);
  }
  const request = {};
  for (const control of form.querySelectorAll("[name][data-type]:enabled:not(:is([type=checkbox], [type=radio]):not(:checked))")) {
    const text = control.value.trim();
    if (!text || (control.dataset.lists && text === HUB)) continue;
    const name = form.elements[control.dataset.sentAs]?.value ?? control.name;
    const value = PARSERS[control.dataset.type](text, control);
    request[name] = Array.isArray(value) ? [...(request[name] ?? []), ...value] : value;
  }
  return request;
}

function addRow(rows) {
  const row = rows.lastElementChild.cloneNode(true);
  for (const control of row.querySelectorAll("[name]")) Object.assign(control, { value: "", ariaInvalid: null });
  row.querySelector("[data-summary]").replaceChildren();
  rows.append(row);
}

const summaries = new WeakMap();

// Show what was read from the chosen corpus or glossary, and update it while the reading goes on.
function showSummary(region) {
  const menu = region.closest("[data-row]").querySelector("select");
  if (!summaries.has(region)) {
    const load = () => menu.value && fetchHtml(`/${menu.dataset.lists}/${menu.value}/summary`);
    const refresh = refresher(region, load, () => region.querySelector("[data-live]") && sleep(400).then(refresh));
    summaries.set(region, { refresh, shown: "" });
  }
  const summary = summaries.get(region);
  if (summary.shown === menu.value) return;
  summary.shown = menu.value;
  region.replaceChildren();
  summary.refresh();
}

// Bring everything that depends on the controls up to date.
function draw(form) {
  for (const rows of form.querySelectorAll("[data-rows]")) {
    const menus = menusOf(rows);
    for (const menu of menus.slice(0, -1)) if (!menu.value) menu.closest("[data-row]").remove();
    if (menus.at(-1).value) addRow(rows);
  }
  for (const group of form.querySelectorAll("[data-when]")) {
    const [control, ...values] = group.dataset.when.split(" ");
    group.hidden = group.disabled = !values.includes(form.elements[control].value);
  }
  // What a menu has chosen is not offered again among the others of the same list.
  for (const box of form.querySelectorAll(".options input")) {
    box.parentElement.hidden = box.disabled = Boolean(form.querySelector(`select[name=${box.name}] [value=${box.value}]:checked`));
  }
  form.querySelectorAll("[data-summary]").forEach(showSummary);
}

// A corpus's domain suggests the preset, and a preset suggests "Drop identifiers", until the user has decided.
function suggest(form, changed) {
  const { preset, drop_identifiers: box } = form.elements;
  if (!preset) return;
  changed.toggleAttribute("data-decided", true);
  const domain = changed === form.querySelector("[data-row] select") && changed.selectedOptions[0].dataset.domain;
  if (domain && !form.querySelector("[name=preset][data-decided]")) preset.value = domain;
  if (box && (domain || changed.name === "preset") && !("decided" in box.dataset)) {
    box.checked = Boolean(form.querySelector("[data-confidential]:checked"));
  }
}

// Offer an upload in every list of its kind and choose it, in place of an earlier reading of the same files.
function choose(source, { id, name, domain }, replaced) {
  const menus = menusOf(source);
  const menu = menus.find(({ value }) => value === replaced) ?? menus.at(-1);
  for (const list of menu.form.querySelectorAll(`[data-lists=${menu.dataset.lists}]`)) {
    const box = element("input", { type: "checkbox", name: list.dataset.name, value: id });
    const item = list.options ? new Option(name, id) : element("label", {}, box, element("bdi", {}, name));
    box.dataset.type = "item";
    if (domain) item.dataset.domain = domain;
    const old = replaced && list.querySelector(`[value=${replaced}]`);
    item.selected = box.checked = Boolean(old?.selected || old?.checked);
    list.insertBefore(item, list.options?.[1] ?? null);
    old?.closest("option, label").remove();
  }
  setValue(menu, id);
}

function startSource(source) {
  const uploader = startUploader(source.querySelector("[data-upload]"), (...upload) => choose(source, ...upload));
  source.addEventListener("input", ({ target }) => {
    if (target.dataset.lists) uploader.forgetUnlessAmong(menusOf(source).map(({ value }) => value));
  });
  return uploader;
}

function startForm(form) {
  const [rows, working, errors] = ["rows", "working", "form-errors"].map((name) => form.querySelector(`[data-${name}]`));
  keepInHistory(form, (saved) => {
    if (!rows) return;
    const count = saved[`select-one ${menusOf(rows)[0].name}`].length;
    while (rows.children.length < count) addRow(rows);
    while (rows.children.length > count) rows.lastElementChild.remove();
  });
  const uploaders = [...form.querySelectorAll("[data-source]:has([data-upload])")].map(startSource);

  form.addEventListener("input", ({ target }) => {
    target.ariaInvalid = null;
    suggest(form, target);
    draw(form);
  });
  form.addEventListener("click", ({ target }) => {
    if ("remove" in target.dataset) setValue(target.closest("[data-row]").querySelector("select"), "");
  });
  form.addEventListener("invalid", ({ target }) => reveal(target), true);
  form.addEventListener("submit", async () => {
    if (!working.hidden) return;
    working.hidden = false;
    const failure = await attempt(async () => {
      for (const uploader of uploaders) await uploader.settle();
      const { id } = await send("POST", form.dataset.send, buildRequest(form));
      location.assign(withRoot(`/${form.dataset.then}/${id}`));
    }, errors);
    working.hidden = Boolean(failure);
    markInvalid(form.querySelectorAll("[name]"), failure);
  });
  draw(form);
}

document.querySelectorAll("[data-send]").forEach(startForm);
for (const uploader of document.querySelectorAll("[data-upload]:not([data-source] *)")) {
  startUploader(uploader, ({ id }) => location.assign(withRoot(`/${uploader.dataset.upload}/${id}`)));
}
