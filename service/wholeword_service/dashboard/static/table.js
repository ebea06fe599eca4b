// This module drives the long tables. The sort order, filters and page go in the URL.
// The search text goes only in a request's body.

import { attempt, element, fetchHtml, refresher, send } from "./api.js";
import { keepInHistory, setValue } from "./controls.js";

function start(form) {
  const rows = document.getElementById("rows");
  const table = form.dataset.table.split("/").pop();

  function query() {
    const { sort, text = "", ...filters } = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    const [by, order] = sort.split(":");
    // An entry may start with a space, or be nothing else.
    const trimmed = table === "terms" ? text.trim() : text.trimEnd() || text;
    return { ...filters, sort: by, order, text: trimmed.normalize() };
  }

  const refresh = refresher(
    rows,
    () => fetchHtml(`${form.dataset.table}/search`, query()),
    () => (document.getElementById("row-count").textContent = rows.querySelector(".pager > span, .nothing")?.textContent),
  );

  form.addEventListener("input", ({ target }) => {
    // A user who asks for the terms that got worse wants to see the worst first.
    if (target.name === "change" && form.elements.sort.value.startsWith("tokens_saved")) {
      form.elements.sort.value = `tokens_saved:${target.value === "worse" ? "asc" : "desc"}`;
    }
    if (target.name !== "offset") form.elements.offset.value = "";
    // The URL holds no search text, so the offset of a page of search results would mean nothing there.
    const { text, offset, ...filters } = query();
    const url = `?${new URLSearchParams({ ...filters, ...(offset && !text && { offset }) })}`;
    if (url !== location.search) history.replaceState(history.state, "", url);
    refresh();
  });
  if (keepInHistory(form)) refresh();

  rows.addEventListener("click", ({ target }) => {
    if ("offset" in target.dataset && target.ariaDisabled !== "true") setValue(form.elements.offset, Number(target.dataset.offset) || "");
  });

  form.addEventListener("click", ({ target }) => {
    const format = target.dataset.export;
    if (!format) return;
    attempt(async () => {
      const href = URL.createObjectURL(await send("POST", `/v1${form.dataset.table}/search`, { ...query(), format }, "blob"));
      element("a", { href, download: `${table}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  });
}

document.querySelectorAll("[data-table]").forEach(start);
