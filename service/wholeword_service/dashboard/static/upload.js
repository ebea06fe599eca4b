// This module uploads files and shows the progress. It uses XMLHttpRequest, since fetch does not report progress.

import { CHECK_SERVICE, DASHBOARD_HEADER, RequestError, attempt, button, errorFromResponse, send, withRoot } from "./api.js";
import { markInvalid } from "./controls.js";

const [PREVIEWED_BYTES, PREVIEWED_COLUMNS] = [1e6, 6];

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

// Resolve to the created resource, or to nothing if the user stops the upload.
function post(path, body, sending) {
  const [bar, label] = ["progress", "[role=status]"].map((selector) => sending.querySelector(selector));
  const request = new XMLHttpRequest();
  bar.value = 0;
  label.textContent = "Uploading";
  sending.querySelector("[data-stop]").onclick = () => request.abort();
  request.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    label.textContent = loaded < total ? `Uploading: ${megabytes(loaded)} of ${megabytes(total)}` : "Checking";
  };
  return new Promise((resolve, reject) => {
    const fix = `${CHECK_SERVICE} A folder must be zipped first, and a very large file may be past the limit.`;
    request.onerror = () => reject(RequestError.of("The upload broke off.", fix));
    request.onabort = () => resolve();
    request.onload = () => {
      if (request.status >= 400) reject(errorFromResponse(request.status, request.responseText));
      else resolve(JSON.parse(request.responseText));
    };
    request.open("POST", withRoot(path));
    request.setRequestHeader(DASHBOARD_HEADER, "1");
    request.send(body);
  });
}

// Put a few values under each column that an error offers. A column that gives none keeps only its name.
async function previewColumns(notice, file) {
  for (const choice of [...notice.querySelectorAll("[data-column]")].slice(0, PREVIEWED_COLUMNS)) {
    const body = new FormData();
    body.append("text_field", choice.dataset.column);
    body.append("file", file.slice(0, PREVIEWED_BYTES), file.name);
    const found = await fetch(withRoot("/v1/dry-runs"), { method: "POST", body }).then((it) => it.json()).catch(() => ({}));
    choice.querySelector("small").textContent = found.corpora?.[0].files[0]?.samples.join(" · ") ?? "";
  }
}

// `onUploaded` gets the new resource, and the id of the one that an earlier reading of the same files made.
export function startUploader(uploader, onUploaded) {
  const [input, sending, errors, again] = ["[type=file]", "[data-sending]", "[data-errors]", "[data-again]"].map(
    (selector) => uploader.querySelector(selector),
  );
  const path = `/v1/${uploader.dataset.upload}`;
  const options = [...uploader.querySelectorAll("[data-option]")];
  const adjustable = options.filter(({ type }) => type !== "hidden");
  const optionValues = () => adjustable.map(({ value }) => value);
  // The options belong to the files that were dropped last. `tried` has those of the last attempt to read them.
  let [files, tried, read] = [[], [], null];

  function takeFiles(dropped) {
    adjustable.forEach((option, index) => {
      if (option.value === tried[index] || !dropped.length) option.value = "";
    });
    [files, tried, read] = [dropped, [], null];
    errors.replaceChildren();
    markInvalid(options);
    if (again) again.hidden = !files.length;
  }

  async function upload() {
    if (!sending.hidden || !files.length) return;
    const body = new FormData();
    for (const option of options) body.append(option.dataset.option, option.value);
    for (const file of files) body.append("file", file);
    [tried, sending.hidden, input.disabled] = [optionValues(), false, true];
    errors.replaceChildren();
    const failure = await attempt(async () => {
      const [created, replaced] = [await post(path, body, sending), read?.id];
      if (!created) return read || takeFiles([]);
      read = { id: created.id, options: JSON.stringify(tried) };
      onUploaded(created, replaced);
      if (replaced) await send("DELETE", `${path}/${replaced}`);
    }, errors);
    [sending.hidden, input.disabled] = [true, false];
    markInvalid(options, failure);
    if (!failure) return;
    failure.offerRetry(upload);
    failure.notice.append(button("Cancel this upload", () => takeFiles([])));
    previewColumns(failure.notice, files[0]);
  }

  const isRead = () => read?.options === JSON.stringify(optionValues());

  // Make sure that what was read agrees with the options on the screen.
  async function settle() {
    if (!sending.hidden) throw RequestError.of("A file is still being uploaded.", "Wait for it to finish.");
    if (files.length && !isRead()) await upload();
    if (files.length && !isRead()) throw RequestError.of(`${files[0].name} has not been read.`, "See above how to mend that, or cancel its upload.");
    const unused = !files.length && adjustable.find(({ value }) => value);
    if (!unused) return;
    const error = RequestError.of(`${unused.labels[0].textContent} applies only to a file that you drop here.`, "Drop the file, or clear it.", unused.dataset.option);
    markInvalid(options, error);
    throw error;
  }

  function uploadChosen() {
    takeFiles([...input.files]);
    // Without this, choosing the same file again would fire no change event.
    input.value = "";
    upload();
  }

  input.addEventListener("change", uploadChosen);
  // On a slow network, a file can be dropped before this script has loaded.
  if (input.files.length) uploadChosen();
  uploader.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !options.includes(event.target)) return;
    event.preventDefault();
    if (!isRead()) upload();
  });
  uploader.addEventListener("click", ({ target }) => {
    const { column, sets } = target.closest("[data-column]")?.dataset ?? {};
    const option = options.find(({ dataset }) => dataset.option === sets);
    if (option) option.value = column;
    if (option || target.matches("[data-again] button")) upload();
  });
  for (const type of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(type, () => input.parentElement.classList.toggle("over", type === "dragenter"));
  }
  return { settle, forgetUnlessAmong: (ids) => sending.hidden && files.length && !ids.includes(read?.id) && takeFiles([]) };
}
