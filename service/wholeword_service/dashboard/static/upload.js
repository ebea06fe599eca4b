// This module uploads files and shows the progress. It uses XMLHttpRequest, since fetch does not report progress.

import { RequestError, UNREACHABLE, attempt, errorFromResponse } from "./api.js";

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

// Resolve to the created resource, or to nothing if the user stops the upload.
function post(url, body, sending) {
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
    const fix = `${UNREACHABLE.fix} A folder must be zipped first, and a very large file may be past the limit.`;
    request.onerror = () => reject(new RequestError({ message: "The upload broke off.", fix }));
    request.onabort = () => resolve();
    request.onload = () => {
      if (request.status >= 400) reject(errorFromResponse(request.status, request.responseText));
      else resolve(JSON.parse(request.responseText));
    };
    request.open("POST", url);
    request.send(body);
  });
}

export function startUploader(uploader, onUploaded) {
  const input = uploader.querySelector("[type=file]");
  const [sending, again] = ["[data-sending]", "[data-again]"].map((selector) => uploader.querySelector(selector));
  let files = [];

  async function upload() {
    if (!sending.hidden) return;
    const body = new FormData();
    for (const option of uploader.querySelectorAll("[data-option]")) body.append(option.dataset.option, option.value);
    for (const file of files) body.append("file", file);
    sending.hidden = false;
    input.disabled = true;
    const failure = await attempt(async () => {
      const created = await post(`/v1/${uploader.dataset.upload}`, body, sending);
      if (created) onUploaded(created);
    }, uploader.querySelector("[data-errors]"));
    sending.hidden = true;
    input.disabled = false;
    if (!again) return;
    again.hidden = false;
    const options = [...uploader.querySelectorAll("[data-option]")];
    if (options.some(({ dataset }) => failure?.fix.includes(`\`${dataset.option}\``))) again.closest("details").open = true;
  }

  input.addEventListener("change", () => {
    files = [...input.files];
    // Without this, choosing the same file again would fire no change event.
    input.value = "";
    if (files.length) upload();
  });
  again?.querySelector("button").addEventListener("click", upload);
  for (const type of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(type, () => input.parentElement.classList.toggle("over", type === "dragenter"));
  }
}
