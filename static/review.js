// The review console: keys, and showing the next candidate without waiting for the server.

document.addEventListener("keydown", (event) => {
  // A held key must not decide a run of candidates that nobody has seen.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox], [type=radio]), select, textarea")) return;
  const wanted = event.key.toLowerCase();
  const button = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key.toLowerCase() === wanted && !each.closest("[hidden]"),
  );
  if (!button || document.querySelector("[data-decides].htmx-request")) return;
  event.preventDefault();
  button.click();
});

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  event.target.closest("[data-hides]")?.closest(".revealed").replaceChildren();
});

document.addEventListener("htmx:beforeSend", ({ target }) => {
  if (!target.matches("[data-decides]")) return;
  const decided = target.closest("[data-candidate]");
  const next = decided.nextElementSibling;
  decided.hidden = true;
  if (next?.matches("[data-candidate]")) next.hidden = false;
});

// The page has moved on although the decision was not saved, so it must say so and go back.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ target }) => {
    if (!target.matches("[data-decides]")) return;
    for (const card of document.querySelectorAll("[data-candidate]")) card.hidden = !card.contains(target);
    document.getElementById("unsaved").hidden = false;
  });
}

document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id === "deck") target.querySelector("[data-candidate]")?.focus({ preventScroll: true });
});
