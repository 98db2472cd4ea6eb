// The frame around the jobs: keys, the theme, logging out and the bookmarklet.

import "./paste.js";
import { $, ask, toast } from "./requests.js";
import { showTimes } from "./times.js";

document.addEventListener("keydown", (event) => {
  const isTaken = event.target.matches("input, textarea, select") || $("dialog").open;
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  const field = { "/": $("paste").elements.text, s: $("search").elements.q }[event.key];
  if (!field) return;
  event.preventDefault();
  field.focus();
});

$("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const { dataset } = document.documentElement;
  const chosen = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = chosen === system ? "" : chosen;
  localStorage.setItem("theme", dataset.theme);
});

// Other sites see the bookmarklet, so it gets the address without the secret path.
const here = new URL("./", location).href;
const home = here.replace(/~[0-9a-f]{32}\/$/, "");
if (here !== home) localStorage.setItem(home, here); // For resume.js.

// The server ends the other tabs' streams, but a hidden tab has none.
const tabs = new BroadcastChannel(home);
tabs.onmessage = () => location.reload();

$("logout").addEventListener("click", async () => {
  try {
    await ask("ui/logout", {});
    tabs.postMessage("logged out");
    location.reload();
  } catch (error) {
    toast(error.message, "error");
  }
});

const offer = JSON.stringify(`${home}add?url=`);
$("bookmarklet").href = `javascript:void open(${offer}+encodeURIComponent(location.href),"_blank","noopener")`;
$("bookmarklet").addEventListener("click", (event) => {
  event.preventDefault();
  toast("Drag it to the bookmarks bar.");
});
$("rpc-address").textContent = `${home}jsonrpc`;

// On a narrow screen the side panel stands above the cards, so it starts closed.
const narrow = matchMedia("(max-width: 900px)");
narrow.onchange = () => ($("side").open = !narrow.matches);
narrow.onchange();

setInterval(() => document.hidden || showTimes(), 1000);
showTimes();
