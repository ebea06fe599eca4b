// This module sends requests to the service and shows their failures.

export const UNREACHABLE = { message: "The service did not answer.", fix: "Check that it is running, and try again." };

export class RequestError extends Error {
  constructor({ message, fix, errors = [] }) {
    super(message);
    Object.assign(this, { fix, fieldErrors: errors });
  }
}

export function errorFromResponse(status, text) {
  if (status === 401) location.assign("/sign-in");
  try {
    const problem = JSON.parse(text);
    if (problem.message) return new RequestError(problem);
  } catch {
    // The response is not JSON, so it came from a proxy.
  }
  return new RequestError({ message: `The request failed with status ${status}.`, fix: UNREACHABLE.fix });
}

export async function send(method, url, json) {
  const body = json && { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } };
  const response = await fetch(url, { method, ...body }).catch(() => Promise.reject(new RequestError(UNREACHABLE)));
  if (!response.ok) throw errorFromResponse(response.status, await response.text());
  return response;
}

export const fetchHtml = async (url, json) => (await send(json ? "POST" : "GET", url, json)).text();

export function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

// Run `work`. If a request fails, show the error in `container` and return it.
export async function attempt(work, container = document.getElementById("page-errors")) {
  try {
    await work();
    container.replaceChildren();
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const cause = element("p", {}, element("strong", {}, ...withCode(error.message)));
    const fix = element("p", {}, ...withCode(error.fix));
    if (container.textContent !== cause.textContent + fix.textContent) {
      container.replaceChildren(element("div", { className: "notice failure", role: "alert" }, cause, fix));
      container.scrollIntoView({ block: "nearest" });
    }
    return error;
  }
}

// Return a function that runs `refresh`, and runs it once more if it is called again meanwhile.
// Only one request is in flight, so responses cannot arrive out of order.
export function refresher(region, refresh) {
  let isPending = false;
  return async () => {
    isPending = true;
    if (region.ariaBusy === "true") return;
    region.ariaBusy = "true";
    try {
      while (isPending) {
        isPending = false;
        await attempt(refresh);
      }
    } finally {
      region.ariaBusy = "false";
    }
  };
}

export const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

// Return a function that lists the checked values of one name, in the order in which they were checked.
export function checkedInOrder(form) {
  let order = [...form.querySelectorAll("[type=checkbox]:checked")];
  form.addEventListener("input", ({ target }) => {
    if (target.type === "checkbox") order = [...order.filter((box) => box !== target), target];
  });
  return (name) => order.filter((box) => box.checked && box.name === name).map((box) => box.value);
}
