// A form's controls are its only state. Whatever a page shows or sends is worked out from them.

const SAVE_MILLISECONDS = 200;

const isTickable = ({ type }) => type === "checkbox" || type === "radio";
const keyOf = ({ type, name }) => `${type} ${name}`;
const namedControls = (form) => [...form.querySelectorAll("[name]")];

// Spaces and commas separate words, but a comma may be part of a token such as <a,b>.
export const wordsOf = (text) => text.match(/(?:<[^\s>]*>|\[[^\s\]]*\]|[^\s,])+/g) ?? [];

// Change a control as the user would, so that the same listeners follow.
export function setValue(control, value) {
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

// Mark the controls that an error names, by their name, their value or one of its words, and unmark the others.
export function markInvalid(controls, error) {
  const fields = error?.fields ?? [];
  for (const control of controls) {
    const isNamed = [control.name, control.dataset.option, control.value.trim(), ...wordsOf(control.value)].some((each) => fields.includes(each));
    control.ariaInvalid = isNamed && !control.matches(":disabled") ? "true" : null;
    if (control.ariaInvalid) reveal(control);
  }
}

export const reveal = (control) => control.closest("details")?.toggleAttribute("open", true);

// Keep the controls' values in the tab's history, for Back and reload. Return whether there were any to restore.
// The browser's own memory is turned off, since it goes by position, and a list may have grown meanwhile.
// `prepare` gets the saved values, in case it must first add controls for them.
export function keepInHistory(form, prepare = () => {}) {
  const saved = history.state?.[form.id];
  if (saved) {
    prepare(saved);
    restore(form, structuredClone(saved));
  }
  let timer;
  function save() {
    clearTimeout(timer);
    const values = {};
    for (const control of namedControls(form)) {
      if (!isTickable(control) || control.checked) (values[keyOf(control)] ??= []).push(control.value);
    }
    history.replaceState({ ...history.state, [form.id]: values }, "");
  }
  // Browsers limit how often the history may be written, so typing is saved in its pauses.
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_MILLISECONDS);
  });
  for (const type of ["change", "submit"]) form.addEventListener(type, save);
  addEventListener("beforeunload", () => timer && save());
  return Boolean(saved);
}

function restore(form, saved) {
  for (const control of namedControls(form)) {
    const values = saved[keyOf(control)] ?? [];
    if (isTickable(control)) control.checked = values.includes(control.value);
    else if (values.length) {
      const value = values.shift();
      control.value = value;
      if (control.selectedIndex === -1) control.add(new Option("Deleted", value, true, true));
    }
  }
}
