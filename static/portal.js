// Live updates. Every page still works without this file.

// A part that is being reloaded is about to be replaced, and its successor would never hear of the event.
function announce(topic) {
  if (document.querySelector(".htmx-request")) setTimeout(announce, 100, topic);
  else document.body.dispatchEvent(new Event(`live:${topic}`));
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

function listen(delay, again = false) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/live/`);
  socket.onopen = () => {
    delay = 1000;
    document.body.dataset.live = "on";
    // Anything may have changed while no socket was open.
    announce("connected");
    if (again) leaveIfShutOut();
  };
  socket.onmessage = (message) => {
    const { topic } = JSON.parse(message.data);
    announce(topic);
    announce("any");
  };
  socket.onclose = (event) => {
    delete document.body.dataset.live;
    const signedOut = 4401;
    if (event.code === signedOut) location.replace("/");
    else setTimeout(() => listen(Math.min(delay * 2, 30000), true), delay);
  };
}
listen(1000);
