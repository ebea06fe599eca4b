// This module sends requests to the service and shows their failures.

// Scripts write paths from the service's root, which a proxy may have put under a prefix.
const ROOT = new URL("..", import.meta.url).pathname.slice(0, -1);
export const withRoot = (path) => (path.startsWith("/") ? ROOT + path : path);

// With this header, the service answers an error with a notice in a person's words.
export const DASHBOARD_HEADER = "Wholeword-Dashboard";
export const CHECK_SERVICE = "Check your connection and that the service is running, and try again.";

export function element(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

export const button = (label, onclick) => element("button", { type: "button", onclick }, label);
export const parseHtml = (html) => new DOMParser().parseFromString(html, "text/html");
export const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export class RequestError extends Error {
  constructor(notice) {
    super(notice.textContent);
    this.notice = notice;
    this.fields = JSON.parse(notice.dataset.fields);
  }

  // An error that blames a field would only come again.
  offerRetry(retry) {
    if (!this.fields.length) this.notice.append(button("Try again", retry));
  }

  // `fields` are the names or values of the controls that are at fault.
  static of(message, fix, ...fields) {
    const lines = [element("p", {}, element("strong", {}, message)), element("p", {}, fix)];
    const notice = element("div", { className: "notice failure", role: "alert" }, ...lines);
    notice.dataset.fields = JSON.stringify(fields);
    return new RequestError(notice);
  }
}

export function errorFromResponse(status, text) {
  // The service leads to the page for signing in, and from there back to this one.
  if (status === 401) location.reload();
  const notice = parseHtml(text).querySelector("[data-fields]");
  return notice ? new RequestError(notice) : RequestError.of(`The request failed with status ${status}.`, CHECK_SERVICE);
}

// Resolve to the response's whole body, since the connection can also break while that is read.
export async function send(method, path, json, bodyType = "json") {
  const headers = { [DASHBOARD_HEADER]: "1", ...(json && { "Content-Type": "application/json" }) };
  try {
    const response = await fetch(withRoot(path), { method, headers, body: json && JSON.stringify(json) });
    if (!response.ok) throw errorFromResponse(response.status, await response.text());
    return await response[bodyType]();
  } catch (error) {
    throw error instanceof RequestError ? error : RequestError.of("The service did not answer.", CHECK_SERVICE);
  }
}

export const fetchHtml = (path, json) => send(json ? "POST" : "GET", path, json, "text");

// Run `work`. If a request fails, show the error in `container` and return it.
export async function attempt(work, container = document.getElementById("page-errors")) {
  try {
    await work();
    container.replaceChildren();
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    if (container.textContent !== error.message) {
      container.replaceChildren(error.notice);
      container.scrollIntoView({ block: "nearest" });
    }
    return error;
  }
}

// Return a function that fills `region` with the HTML that `load` gives, and then calls `after` with any error.
// Only one request is in flight, so answers keep their order. An error takes the place of the old answer.
export function refresher(region, load, after = () => {}) {
  let [isPending, failure] = [false, null];
  return async function refresh() {
    isPending = true;
    if (region.ariaBusy === "true") return;
    region.ariaBusy = "true";
    while (isPending) {
      isPending = false;
      failure = null;
      try {
        const html = await load();
        const focused = region.contains(document.activeElement) && document.activeElement.id;
        region.innerHTML = html;
        if (focused) document.getElementById(focused)?.focus();
      } catch (error) {
        if (!(error instanceof RequestError)) throw error;
        failure = error;
        error.offerRetry(refresh);
        region.replaceChildren(error.notice);
      }
    }
    region.ariaBusy = "false";
    after(failure);
  };
}
