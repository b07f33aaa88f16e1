// Live updates. Every page still works without this file.

// A part that is being reloaded is about to be replaced, and its successor would never hear of the event.
function announce(topic) {
  if (document.querySelector(".htmx-request")) setTimeout(announce, 100, topic);
  else document.body.dispatchEvent(new Event(`live:${topic}`));
}

// Counting all work is costly, so changes are gathered. htmx's own throttle would drop the last of them.
const ANY_EVERY_MS = 5000;
let anyAt = -Infinity;
function announceAny() {
  const now = performance.now();
  if (anyAt > now) return;
  anyAt = Math.max(now, anyAt + ANY_EVERY_MS);
  setTimeout(announce, anyAt - now, "any");
}

// A case must not stay on screen once it is no longer this person's to see.
async function leaveIfShutOut() {
  const answer = await fetch(location.href, { method: "HEAD", redirect: "manual" });
  if ([403, 404].includes(answer.status)) location.replace("/");
}
document.body.addEventListener("live:access", leaveIfShutOut);
document.body.addEventListener("htmx:responseError", ({ detail }) => {
  if ([403, 404].includes(detail.xhr.status)) leaveIfShutOut();
});

// What somebody is in the middle of must not be swapped away under their hands. It catches up afterwards.
function isInUse(part) {
  return part.matches("[data-holds]") && part.querySelector(".ticked :checked, dialog[open], select:focus");
}
for (const moment of ["htmx:beforeRequest", "htmx:beforeSwap"]) {
  document.body.addEventListener(moment, (event) => isInUse(event.detail.elt) && event.preventDefault());
}

const PING_MS = 5000;
// Leaving a page closes its socket too, and that is no news.
const GRACE_MS = 1500;
const LONGEST_RETRY_MS = 10000;
const SIGNED_OUT = 4401;
const offline = document.getElementById("offline");

function listen(delay, again = false) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/live/`);
  let silentPings = 0;
  const pings = setInterval(() => {
    if (++silentPings > 2) lost();
    else if (socket.readyState === WebSocket.OPEN) socket.send("ping");
  }, PING_MS);
  function lost() {
    clearInterval(pings);
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
    delete document.body.dataset.live;
    setTimeout(() => (offline.hidden = "live" in document.body.dataset), GRACE_MS);
    setTimeout(() => listen(Math.min(delay * 2, LONGEST_RETRY_MS), true), delay);
  }
  socket.onopen = () => {
    delay = 1000;
    document.body.dataset.live = "on";
    offline.hidden = true;
    // Anything may have changed while no socket was open.
    announce("connected");
    if (again) leaveIfShutOut();
  };
  socket.onmessage = (message) => {
    silentPings = 0;
    const { topic } = JSON.parse(message.data);
    if (!topic) return;
    announce(topic);
    announceAny();
  };
  socket.onclose = (event) => (event.code === SIGNED_OUT ? location.replace("/") : lost());
}
listen(1000);
