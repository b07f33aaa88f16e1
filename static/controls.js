// What the components do beyond plain HTML. Every page still works without this file.

// <button type="button" data-copy="#id" data-done="Copied">
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const source = document.querySelector(button.dataset.copy);
  await navigator.clipboard.writeText(source.value ?? source.textContent);
  button.dataset.label ??= button.textContent;
  button.textContent = button.dataset.done;
  setTimeout(() => (button.textContent = button.dataset.label), 2000);
});

// <button type="button" data-copy-next="#list"> presses the copy button of the list's current row, and moves on.
document.addEventListener("click", ({ target }) => {
  const list = target.closest("[data-copy-next]")?.dataset.copyNext;
  if (!list) return;
  const row = document.querySelector(`${list} > [aria-current]`);
  row.querySelector("[data-copy]").click();
  row.removeAttribute("aria-current");
  (row.nextElementSibling ?? row.parentElement.firstElementChild).setAttribute("aria-current", "step");
});

const TICKS = ".ticked [name], .tick [name]";

function countTicks(form) {
  const boxes = [...form.querySelectorAll(TICKS)];
  const ticked = boxes.filter((box) => box.checked).length;
  for (const output of form.querySelectorAll("[data-ticked]")) output.value = ticked;
  for (const all of form.querySelectorAll("[data-select-all]")) {
    all.checked = ticked > 0 && ticked === boxes.length;
    all.indeterminate = ticked > 0 && ticked < boxes.length;
  }
}

// The browser may bring ticks back with the page, and a part that was reloaded may have some.
for (const moment of ["pageshow", "htmx:afterSettle"]) addEventListener(moment, () => [...document.forms].forEach(countTicks));

document.addEventListener("change", ({ target }) => {
  const { form } = target;
  if (!form) return;
  // <input type="checkbox" data-select-all="name of the other boxes">
  for (const box of form.elements) if (box.name === target.dataset.selectAll) box.checked = target.checked;
  if (form.querySelector(TICKS)) countTicks(form);
  if (form.matches("[data-applies]") && target.matches("select, [type=checkbox]") && !byArrows) form.requestSubmit();
});

// <select data-inserts="id of a text box">. While arrow keys go through it, each choice replaces the last.
document.addEventListener("change", ({ target }) => {
  const box = document.getElementById(target.dataset.inserts);
  if (!box) return;
  box.setRangeText(target.value, box.selectionStart, box.selectionEnd, byArrows ? "select" : "end");
  if (byArrows) return;
  target.value = "";
  box.focus();
});

// Arrow keys change a closed list at every step, which must not load a page each time.
let byArrows = false;
document.addEventListener("pointerdown", () => (byArrows = false));

// With Shift, a tick reaches back to the one before.
let lastTick = null;
document.addEventListener("click", ({ target, shiftKey }) => {
  target.closest("[data-dismiss]")?.closest(".toast").remove();
  if (!target.matches(TICKS)) return;
  const boxes = [...target.form.querySelectorAll(TICKS)];
  const ends = [boxes.indexOf(lastTick), boxes.indexOf(target)].sort((a, b) => a - b);
  if (shiftKey && ends[0] >= 0) for (const box of boxes.slice(ends[0], ends[1] + 1)) box.checked = target.checked;
  lastTick = target;
});

document.addEventListener("keydown", (event) => {
  byArrows = event.key.startsWith("Arrow");
  const typing = event.target.matches("input:not([type=checkbox], [type=radio]), select, textarea");
  if (event.key !== "/" || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const box = document.getElementById("search-box");
  if (!box) return;
  event.preventDefault();
  box.select();
});

// The arrow keys go through the search box's suggestions, and Escape puts them away.
document.addEventListener("keydown", (event) => {
  const finder = event.target.closest(".finder");
  if (!finder || event.isComposing) return;
  const stops = [...finder.querySelectorAll("#search-box, a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
  }
  if (event.key === "Escape") event.target.blur();
});

// Files that are dropped anywhere on the page go into its <form data-drop>.
for (const moment of ["dragover", "drop"]) {
  document.addEventListener(moment, (event) => {
    const form = document.querySelector("[data-drop]");
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (moment === "dragover") return;
    form.querySelector("[type=file]").files = event.dataTransfer.files;
    form.requestSubmit();
  });
}

// Safari gives a pressed link no focus, so the suggestions would close before the click.
document.addEventListener("mousedown", (event) => event.target.closest(".suggestions") && event.preventDefault());
