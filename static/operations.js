// The Operations page must not go on looking well when its figures no longer arrive.
{
  const figures = document.getElementById("operations");
  const tables = () => [...figures.querySelectorAll(".scroll")];
  figures.addEventListener("htmx:afterRequest", ({ detail }) => {
    document.getElementById("unanswered").hidden = Boolean(detail.successful);
  });

  // Each refresh replaces the tables, which would lose the keyboard's place and a phone's sideways scroll.
  let places = [];
  figures.addEventListener("htmx:beforeSwap", () => {
    places = tables().map((table) => ({ left: table.scrollLeft, focused: table === document.activeElement }));
  });
  figures.addEventListener("htmx:afterSwap", () => {
    tables().forEach((table, index) => {
      table.scrollLeft = places[index]?.left ?? 0;
      if (places[index]?.focused) table.focus({ preventScroll: true });
    });
  });
}
