// Requests to the service, and how their failures are shown.

export const UNREACHABLE = { message: "The service did not answer.", fix: "Check that it is running, and try again." };

export class Refusal extends Error {
  constructor({ message, fix, errors = [] }) {
    super(message);
    Object.assign(this, { fix, faults: errors });
  }
}

export function refusalOf(status, text) {
  if (status === 401) location.assign("/sign-in");
  try {
    const problem = JSON.parse(text);
    if (problem.message) return new Refusal(problem);
  } catch {
    // A proxy in between answers in its own way.
  }
  return new Refusal({ message: `The request failed with status ${status}.`, fix: UNREACHABLE.fix });
}

export async function send(method, url, json) {
  const body = json && { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } };
  const response = await fetch(url, { method, ...body }).catch(() => Promise.reject(new Refusal(UNREACHABLE)));
  if (!response.ok) throw refusalOf(response.status, await response.text());
  return response;
}

export const fetchHtml = async (url, json) => (await send(json ? "POST" : "GET", url, json)).text();

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));

// Runs `work`, and shows in `place` why it was refused. Gives the refusal, if there was one.
export async function attempt(work, place = document.getElementById("page-errors")) {
  try {
    await work();
    place.replaceChildren();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const cause = element("p", {}, element("strong", {}, ...withCode(error.message)));
    const fix = element("p", {}, ...withCode(error.fix));
    if (place.textContent !== cause.textContent + fix.textContent) {
      place.replaceChildren(element("div", { className: "notice failure", role: "alert" }, cause, fix));
      place.scrollIntoView({ block: "nearest" });
    }
    return error;
  }
}

// One request at a time, then one more if the page has changed meanwhile: answers cannot overtake each other.
export function refresher(region, refresh) {
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (region.ariaBusy === "true") return;
    region.ariaBusy = "true";
    try {
      while (isWanted) {
        isWanted = false;
        await attempt(refresh);
      }
    } finally {
      region.ariaBusy = "false";
    }
  };
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

// Checkboxes of one name, in the order in which they were ticked.
export function tickedInOrder(form) {
  let order = [...form.querySelectorAll("[type=checkbox]:checked")];
  form.addEventListener("input", ({ target }) => {
    if (target.type === "checkbox") order = [...order.filter((box) => box !== target), target];
  });
  return (name) => order.filter((box) => box.checked && box.name === name).map((box) => box.value);
}
