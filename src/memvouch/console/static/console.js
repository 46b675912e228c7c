// Shortcuts and selection. Every page works without this file.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Selection in the inbox.
const selection = document.querySelector("form.selection:has(.bar)");

function showSelection() {
  const ticked = all("[name=note]:checked", selection);
  selection.querySelector("[data-selected]").textContent = `${ticked.length} selected`;
  selection.querySelector("[data-approve]").disabled = !ticked.every((box) => "harmless" in box.dataset);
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

// A key only ever moves to a button that decides something. Enter then presses it.
function activate(control) {
  if (control.matches("a, [popovertarget]")) control.click();
  else control.focus();
}

let prefix = "";
addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (typing && event.key === "Escape" && !event.target.closest("dialog")) event.target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !useShortcuts?.checked) return;
  if (document.querySelector(":popover-open")) return;

  const keys = prefix + event.key;
  prefix = keys === "g" ? "g " : "";
  const control = all("[data-key]").find((element) => element.dataset.key === keys);
  if (control) activate(control);
  else if (keys === "j" || keys === "k") moveBy(keys === "j" ? 1 : -1);
  else if (keys === "x") event.target.closest("[data-row]")?.querySelector("[name=note]")?.click();
  else if (keys === "/") activate(document.querySelector('[data-key="g m"]'));
  else return;
  event.preventDefault();
});
