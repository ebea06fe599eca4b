// Dropping files, with live progress. Only XMLHttpRequest tells how much has been sent.

import { Refusal, UNREACHABLE, attempt, refusalOf } from "./api.js";

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

// Gives what was made, or nothing if it was stopped.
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
    request.onerror = () => reject(new Refusal({ message: "The upload broke off.", fix }));
    request.onabort = () => resolve();
    request.onload = () => {
      if (request.status >= 400) reject(refusalOf(request.status, request.responseText));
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
    const refusal = await attempt(async () => {
      const made = await post(`/v1/${uploader.dataset.upload}`, body, sending);
      if (made) onUploaded(made);
    }, uploader.querySelector("[data-errors]"));
    sending.hidden = true;
    input.disabled = false;
    if (!again) return;
    again.hidden = false;
    const options = [...uploader.querySelectorAll("[data-option]")];
    if (options.some(({ dataset }) => refusal?.fix.includes(`\`${dataset.option}\``))) again.closest("details").open = true;
  }

  input.addEventListener("change", () => {
    files = [...input.files];
    // Or choosing the same file again would not be a change.
    input.value = "";
    if (files.length) upload();
  });
  again?.querySelector("button").addEventListener("click", upload);
  for (const type of ["dragenter", "dragleave", "drop"]) {
    input.addEventListener(type, () => input.parentElement.classList.toggle("over", type === "dragenter"));
  }
}
