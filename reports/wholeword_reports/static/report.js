// This script searches and sorts the HTML report's table of terms in the browser.

const ROWS_PER_PAGE = 100;
const SORT_KEYS = {
  saved: (row) => -row.dataset.saved,
  lost: (row) => +row.dataset.saved,
  occurrences: (row) => -row.dataset.occurrences,
};

function startGrid(filters) {
  const body = document.querySelector(".grid tbody");
  const more = document.getElementById("more-terms");
  const rows = [...body.rows];
  const chosen = (name) => filters.querySelector(`[name=${name}]:is(select, :checked)`)?.value;

  function show(limit = ROWS_PER_PAGE) {
    const text = filters.querySelector("[data-search]").value.trim().normalize().toLowerCase();
    const key = SORT_KEYS[filters.querySelector("[name=sort]").value];
    const matching = rows
      .filter((row) => ["change", "source", "unseen", "language"].every((name) => !chosen(name) || row.dataset[name] === chosen(name)))
      .filter((row) => row.querySelector("bdi").textContent.toLowerCase().includes(text))
      .sort((one, other) => key(one) - key(other));
    body.replaceChildren(...matching.slice(0, limit));
    more.hidden = matching.length <= limit;
    const range = `${body.rows.length.toLocaleString("en")} of ${matching.length.toLocaleString("en")}`;
    const none = document.getElementById("left-out") ? "None of the terms in this file matches." : "No term matches.";
    document.getElementById("term-count").textContent = matching.length ? range : none;
  }

  filters.addEventListener("input", () => show());
  more.addEventListener("click", () => show(body.rows.length + ROWS_PER_PAGE));
  for (const link of document.querySelectorAll("[data-show]")) {
    link.addEventListener("click", () => {
      // The link counts the terms that occur in the text, of any source.
      for (const control of filters.querySelectorAll("[data-search], [name=unseen]")) control.value = control.options ? "false" : "";
      filters.querySelector("[name=source]")?.click();
      filters.querySelector(`[name=change][value=${link.dataset.show}]`).checked = true;
      filters.querySelector("[name=sort]").value = link.dataset.show === "worse" ? "lost" : "saved";
      show();
    });
  }
  filters.hidden = false;
  show();
}

const termFilters = document.getElementById("term-filters");
if (termFilters) startGrid(termFilters);
