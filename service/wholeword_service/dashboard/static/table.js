// This module drives the long tables. The sort order, filters and page go in the URL.
// The search text goes only in a request's body.

import { attempt, element, fetchHtml, refresher, send } from "./api.js";

function start(form) {
  const rows = document.getElementById("rows");
  const searched = () => form.querySelector("[data-search]")?.value.normalize() ?? "";
  let offset = 0;

  function query() {
    const { sort, ...filters } = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    const [by, order] = sort.split(":");
    return { ...filters, sort: by, order, ...(offset && { offset }) };
  }

  const withText = () => ({ ...query(), text: searched() });

  const refresh = refresher(rows, async () => {
    const html = await fetchHtml(`${form.dataset.table}/search`, withText());
    const focused = document.activeElement.id;
    rows.innerHTML = html;
    if (focused.startsWith("page-")) document.getElementById(focused)?.focus();
    document.getElementById("row-count").textContent = rows.querySelector(".pager > span, .nothing").textContent;
    // The URL holds no search text, so the offset of a page of search results would mean nothing there.
    const { offset: _, ...unpaged } = query();
    const url = `?${new URLSearchParams(searched() ? unpaged : query())}`;
    if (url !== location.search) history.replaceState(null, "", url);
  });

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    // A user who asks for the terms that got worse wants to see the worst first.
    if (target.name === "change" && form.elements.sort.value.startsWith("tokens_saved")) {
      form.elements.sort.value = `tokens_saved:${target.value === "worse" ? "asc" : "desc"}`;
    }
    offset = 0;
    refresh();
  });

  rows.addEventListener("click", ({ target }) => {
    if (!("offset" in target.dataset) || target.ariaDisabled === "true") return;
    offset = Number(target.dataset.offset);
    refresh();
  });

  form.addEventListener("click", ({ target }) => {
    const format = target.dataset.export;
    if (!format) return;
    attempt(async () => {
      const response = await send("POST", `/v1${form.dataset.table}/search`, { ...withText(), format });
      const href = URL.createObjectURL(await response.blob());
      element("a", { href, download: `${form.dataset.table.split("/").pop()}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  });
}

document.querySelectorAll("[data-table]").forEach(start);
