// Live updates, and moving between filters without leaving the page.

import { refreshDialog } from "./actions.js";
import { applyPatch } from "./patch.js";
import { $, ask } from "./requests.js";
import { showTimes } from "./times.js";

const SILENCE_MS = 12_000; // The server speaks every few seconds, even when nothing changes.
const search = $("search").elements.q;

let stream, timer, searchTimer, startsAtTop;

function showConnection(text) {
  if ($("connection").textContent === text) return;
  $("connection").textContent = text;
  $("connection").className = text.toLowerCase();
}

function after(delay, action) {
  clearTimeout(timer);
  timer = setTimeout(action, delay);
}

function goOffline() {
  stream?.close();
  showConnection("Offline");
  document.querySelectorAll(".rate").forEach((rate) => rate.remove());
  // A stream cannot tell why it failed. This request leads to the login form if that is why.
  after(1000, () => ask("ui/limit_rate").then(connect, goOffline));
}

// A hidden tab lets go, since a browser has only six connections to a host.
function connect() {
  stream?.close();
  clearTimeout(timer);
  if (document.hidden) {
    document.title = "Tugline";
    return;
  }
  stream = new EventSource(`ui/live${location.search}`);
  stream.onerror = goOffline;
  stream.addEventListener("beat", () => after(SILENCE_MS, goOffline));
  stream.onmessage = ({ data }) => {
    const patch = JSON.parse(data);
    after(SILENCE_MS, goOffline);
    applyPatch($("board"), patch);
    $("board").ariaBusy = null;
    showTimes();
    showConnection("Live");
    document.title = patch.live ? `(${patch.live}) Tugline` : "Tugline";
    if (startsAtTop) $("views").scrollIntoView({ block: "nearest" });
    startsAtTop = false;
    refreshDialog();
  };
  after(SILENCE_MS, goOffline);
}

function showAddress() {
  clearTimeout(searchTimer);
  const words = new URLSearchParams(location.search).get("q") ?? "";
  if (search.value.trim() !== words) search.value = words;
  $("board").ariaBusy = "true";
  connect();
}

export function go(address) {
  if (new URL(address, location).href === location.href) return;
  history.pushState(null, "", address);
  showAddress();
}

function find() {
  const url = new URL(location);
  const isRefining = url.searchParams.has("q");
  ["q", "page", "until", "before"].forEach((name) => url.searchParams.delete(name));
  if (search.value.trim()) url.searchParams.set("q", search.value.trim());
  history[isRefining ? "replaceState" : "pushState"](null, "", url);
  showAddress();
}

search.addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(find, 200);
});

$("search").addEventListener("submit", (event) => {
  event.preventDefault();
  find();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="./"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  startsAtTop = "fromTop" in link.dataset;
  go(link.href);
});

const address = new URL(location);
address.searchParams.delete("add"); // It has filled the box, and must not do so again.
history.replaceState(null, "", address);

addEventListener("popstate", showAddress);
addEventListener("offline", goOffline);
document.addEventListener("visibilitychange", connect);
connect();
