// The dashboard and the HTML report share this module, which handles tooltips, arrow keys and copying.
// It must import nothing, because the report embeds it.

const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
tip.setAttribute("aria-hidden", "true");
document.body.append(tip);

export function showTip(text, x, y) {
  tip.textContent = text;
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  const maxLeft = document.documentElement.clientWidth - width - 8;
  tip.style.left = `${Math.max(8, Math.min(x - width / 2, maxLeft)) + scrollX}px`;
  tip.style.top = `${(y - height - 12 > 0 ? y - height - 12 : y + 24) + scrollY}px`;
}

function updateTip(event) {
  const owner = event.target.closest?.("[data-tip]");
  tip.hidden = !owner;
  if (!owner) return;
  const box = owner.getBoundingClientRect();
  showTip(owner.getAttribute("aria-label"), event.clientX ?? box.left + box.width / 2, event.clientY ?? box.top);
}

// The events are captured, so that a page's own handler can show a tip afterwards.
for (const type of ["pointermove", "pointerdown", "focusin"]) document.addEventListener(type, updateTip, true);
document.addEventListener("focusout", () => (tip.hidden = true));

// A chart or a text is one stop for Tab, and the arrows move within it.
const ARROW_STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") tip.hidden = true;
  const group = event.target.closest?.("[data-arrows]");
  if (!group || !(event.key in ARROW_STEPS) || event.altKey || event.metaKey) return;
  const items = [...group.querySelectorAll("[tabindex]")];
  const index = items.indexOf(event.target) + ARROW_STEPS[event.key];
  const next = items[Math.max(0, Math.min(index, items.length - 1))];
  event.preventDefault();
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const code = button.closest(".code").querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // Over plain HTTP, browsers offer the clipboard only to a loopback address.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
});
