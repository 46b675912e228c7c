// Shortcuts and selection. Every page works without this file.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Selection in the inbox.
const selection = document.querySelector("form.selection:has(.bar)");

function showSelection() {
  const ticked = all("[name=note]:checked", selection);
  selection.querySelector("[data-selected]").textContent = `${ticked.length} selected`;
  selection.querySelector("[data-reject]").disabled = !ticked.length;
  selection.querySelector("[data-approve]").disabled =
    !ticked.length || !ticked.every((box) => "harmless" in box.dataset);
  for (const group of all("[data-group]", selection)) {
    const boxes = all("[name=note]", group);
    const whole = group.querySelector("[data-select-all]");
    whole.hidden = false;
    whole.checked = boxes.every((box) => box.checked);
    whole.indeterminate = !whole.checked && boxes.some((box) => box.checked);
  }
}

if (selection) {
  selection.addEventListener("change", ({ target }) => {
    if ("selectAll" in target.dataset) {
      for (const box of all("[name=note]", target.closest("[data-group]"))) box.checked = target.checked;
    }
    showSelection();
  });
  addEventListener("pageshow", showSelection);
  showSelection();
}

for (const button of all("[data-back]")) {
  button.hidden = history.length < 2;
  button.addEventListener("click", () => history.back());
}

// A refused dialog comes open, for those without scripts. As a popover it also keeps the focus, and Esc closes it.
for (const dialog of all("dialog[open]")) {
  dialog.removeAttribute("open");
  dialog.showPopover();
}

// Single keys can get in the way of speech input and screen readers, so they can be turned off.
const useShortcuts = document.getElementById("use-shortcuts");
if (useShortcuts) {
  useShortcuts.checked = localStorage.getItem("memvouch-shortcuts") !== "off";
  useShortcuts.addEventListener("change", () =>
    localStorage.setItem("memvouch-shortcuts", useShortcuts.checked ? "on" : "off"),
  );
}

function moveBy(step) {
  const rows = all("[data-row]");
  const current = rows.indexOf(document.activeElement.closest("[data-row]"));
  rows[Math.max(0, Math.min(rows.length - 1, current + step))]?.querySelector("a, button")?.focus();
}

// A decision leads to another note with its buttons in the same place, so a press meant for the last must not count.
// The stylesheet keeps the pointer off them for the same moment.
const decides = (element) => element.matches("button:not([type=button])") && element.form?.method === "post";
const justArrived = () => document.querySelector("main").getAnimations().length > 0;

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button?.closest("main") || !decides(button) || button.closest("dialog")) return;
  if (event.detail > 1 || justArrived()) event.preventDefault();
});

// A key only ever moves to a button that decides something. Enter then presses it.
function activate(control) {
  if (control.matches("a, [popovertarget]")) return control.click();
  control.closest(".bar")?.classList.add("open");
  control.focus();
}

// A key that is no shortcut shows that someone is typing words. The letters that follow are no shortcuts either.
const paused = document.getElementById("shortcuts-paused");
for (const type of ["pointerdown", "focusin"]) addEventListener(type, () => paused && (paused.hidden = true));

function shortcutFor(keys, target) {
  const control = all("[data-key]").find((element) => element.dataset.key === keys);
  if (control) return () => activate(control);
  if (keys === "g") return () => (prefix = "g ");
  if (keys === "j" || keys === "k") return () => moveBy(keys === "j" ? 1 : -1);
  if (keys === "x") return () => target.closest("[data-row]")?.querySelector("[name=note]")?.click();
  if (keys === "/") return () => activate(document.querySelector('[data-key="g m"]'));
}

let prefix = "";
let armed = false; // The last key was a shortcut that moved to a deciding button, so only Enter may follow.
addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = target.matches("input:not([type=checkbox]), textarea, select");
  if (event.repeat && !target.matches("textarea") && (key === "Enter" || (key === " " && decides(target)))) {
    return event.preventDefault();
  }
  if (typing && key === "Escape" && !target.closest("dialog")) target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !useShortcuts?.checked) return;
  if (document.querySelector(":popover-open")) return;
  if (key === "Escape") paused.hidden = true;
  if (event.repeat && key !== "j" && key !== "k") return;

  const [keys, wasArmed] = [prefix + key, armed && decides(target)];
  if (key !== "Shift") [prefix, armed] = ["", false];
  if ([...key].length > 1 || (keys === " " && !wasArmed && paused.hidden)) return;
  event.preventDefault();
  const shortcut = paused.hidden && !wasArmed && shortcutFor(keys, target);
  if (shortcut) {
    shortcut();
    armed = decides(document.activeElement);
  } else {
    document.activeElement.blur();
    paused.hidden = false;
  }
});
