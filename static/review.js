// Review: keys, showing the next candidate without waiting for the server, and keeping what opens in view.

// Keys and the focus belong to whatever the reader is typing in, or being asked by.
function isEngaged() {
  const fields = "input:not([type=checkbox], [type=radio]), select, textarea, .side [role=search] *";
  return document.activeElement?.matches(fields) || document.querySelector("dialog[open]");
}

function hide(box) {
  box.dataset.closed = "";
  box.replaceChildren();
}

document.addEventListener("keydown", (event) => {
  // A held key must not decide a run of candidates that nobody has seen.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Escape" && !document.querySelector("dialog[open]")) {
    for (const box of document.querySelectorAll(".revealed")) hide(box);
  }
  if (isEngaged() || document.querySelector("[data-decides].htmx-request")) return;
  const button = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key.toLowerCase() === event.key.toLowerCase() && each.checkVisibility(),
  );
  if (!button) return;
  event.preventDefault();
  button.click();
});

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  event.target.closest("[data-hides]")?.closest(".revealed").replaceChildren();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // A picture that was hidden while on its way must not appear after all.
  if (detail.target.matches(".revealed[data-closed]")) detail.shouldSwap = false;
  // An empty deck's reload must not take away the place for which an Undo's answer is bound.
  const reloads = detail.target.id === "deck" && detail.requestConfig.verb === "get";
  if (reloads && document.querySelector("[data-decides].htmx-request")) detail.shouldSwap = false;
});

document.addEventListener("htmx:beforeSend", ({ target, detail }) => {
  delete detail.target.dataset.closed;
  if (!target.matches("[data-decides]")) return;
  document.getElementById("unsaved").hidden = true;
  const decided = target.closest("[data-candidate]");
  if (!decided) return;
  const next = decided.nextElementSibling;
  decided.querySelectorAll(".revealed").forEach(hide);
  decided.hidden = true;
  if (next?.matches("[data-candidate]")) next.hidden = false;
});

// The sentence on the server's error page, if it sent one.
function reasonIn(xhr) {
  return new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector("main .lead")?.textContent;
}

function sayIn(box, words) {
  const banner = Object.assign(document.createElement("p"), { className: "banner error", role: "alert" });
  banner.textContent = words;
  box.replaceChildren(banner);
  box.scrollIntoView({ block: "nearest" });
}

for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ target, detail }) => {
    const reason = reasonIn(detail.xhr);
    if (detail.target?.matches(".revealed")) {
      sayIn(detail.target, reason ?? detail.target.dataset.failed ?? document.getElementById("offline").textContent);
    }
    if (!target.matches("[data-decides]")) return;
    // The page has moved on although the decision was not saved, so it must say so and go back.
    if (target.closest("[data-candidate]")) {
      for (const card of document.querySelectorAll("[data-candidate]")) card.hidden = !card.contains(target);
    }
    const unsaved = document.getElementById("unsaved");
    unsaved.dataset.words ??= unsaved.textContent;
    unsaved.textContent = reason ?? unsaved.dataset.words;
    unsaved.hidden = false;
    unsaved.scrollIntoView({ block: "nearest" });
  });
}

// The grid says which tiles it shows, and is sent those that have changed.
document.addEventListener("htmx:configRequest", ({ target, detail }) => {
  if (!target.matches(".sheet")) return;
  for (const name of ["shown", "awaited"]) {
    detail.parameters[name] = [...target.querySelectorAll(`[data-${name}]`)].map((tile) => tile.dataset[name]);
  }
});

document.addEventListener("htmx:afterSettle", async ({ target }) => {
  if (target.id === "deck" && !isEngaged()) target.querySelector("[data-candidate]")?.focus({ preventScroll: true });
  if (target.id === "question") target.querySelector("dialog").showModal();
  // A tile that left may have been ticked, so the ticks are counted again.
  target.closest(".sheet")?.closest("form").elements[0].dispatchEvent(new Event("change", { bubbles: true }));
  if (!target.matches(".revealed")) return;
  // A picture has no height until it is decoded.
  await target.querySelector("img")?.decode().catch(() => {});
  target.scrollIntoView({ block: "nearest" });
});
