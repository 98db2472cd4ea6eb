// Buttons and forms with data-post or data-get, and the dialog that shows their answers.

import { morph, notePressed, parse } from "./patch.js";
import { $, ask, toast, valuesOf } from "./requests.js";
import { showTimes } from "./times.js";

const dialog = $("dialog");
const busy = new WeakSet();
let opener;

function show(html) {
  if (dialog.open) {
    morph(dialog.firstElementChild, parse(html));
    if (!dialog.contains(document.activeElement)) {
      (dialog.querySelector("[data-landing]") ?? dialog.querySelector("[data-close]")).focus();
    }
  } else {
    opener = document.activeElement.closest("#board > *");
    dialog.replaceChildren(parse(html));
    dialog.showModal();
  }
  showTimes();
}

export async function refreshDialog() {
  const source = () => dialog.open && dialog.firstElementChild.dataset.refresh;
  const path = source();
  const html = path && (await ask(path).then((response) => response.text(), () => null));
  if (html && source() === path) show(html);
}

async function act(control, values) {
  if (busy.has(control)) return;
  busy.add(control);
  control.ariaBusy = "true";
  const { get, post, says } = control.dataset;
  try {
    const query = get && new URLSearchParams(values).toString();
    const response = await (post ? ask(post, values) : ask(query ? `${get}?${query}` : get));
    const type = response.headers.get("Content-Type") ?? "";
    if (type.startsWith("text/html")) return show(await response.text());
    control.reset?.();
    if ("closes" in control.dataset) dialog.close();
    const hasBody = type.includes("json") && response.status !== 204;
    const message = says ?? (hasBody && (await response.json()).message);
    if (message) toast(message);
  } catch (error) {
    // The dialog covers the toast.
    if (dialog.open) dialog.querySelector(".problem").textContent = error.message;
    else toast(error.message, "error");
  } finally {
    control.ariaBusy = null;
    busy.delete(control);
  }
}

document.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("[data-close]")) return dialog.close();
  const button = target.closest("button[data-post], button[data-get]");
  if (!button) return;
  notePressed(button);
  act(button, JSON.parse(button.dataset.body ?? "{}"));
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-post], [data-get]")) return;
  event.preventDefault();
  act(form, { ...JSON.parse(form.dataset.body ?? "{}"), ...valuesOf(form.elements) });
});

document.addEventListener("change", async ({ target }) => {
  if (!target.matches("input[type=file][data-post]") || !target.files.length) return;
  await act(target, target.files[0]);
  target.value = "";
});

// The button that opened the dialog gets the focus back by itself, unless it has gone meanwhile.
dialog.addEventListener("close", () => {
  if (document.activeElement.closest("main") || dialog.open) return;
  (opener?.isConnected ? opener : $("board")).focus({ preventScroll: true });
});
