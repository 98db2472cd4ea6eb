// The box that takes links.

import { go } from "./live.js";
import { morph, parse } from "./patch.js";
import { $, ask, valuesOf } from "./requests.js";

const form = $("paste");
const box = form.elements.text;
const options = $("options").elements;

let lanes = {}; // Chosen for single links, by their text in the preview.
let previews = 0;
let timer;

const pasted = () => ({ text: box.value, lane: form.elements.lane.value, lanes });

function hint(text, tone = "") {
  previews += 1;
  clearTimeout(timer);
  $("hint").textContent = text;
  $("hint").className = tone;
}

async function preview() {
  const mine = ++previews;
  const { summary = "", html } = !box.value.trim()
    ? {}
    : await ask("ui/paste/preview", pasted()).then(
        (response) => response.json(),
        (error) => ({ summary: error.message }),
      );
  if (mine !== previews) return;
  hint(summary);
  if (!html) return $("preview").replaceChildren();
  morph($("preview"), parse(html));
  for (const option of $("preview").querySelectorAll("[selected]")) option.selected = true;
}

function countOptions() {
  const count = Object.keys(valuesOf(options)).length;
  $("show-options").textContent = count ? `Options (${count})` : "Options";
}

// Passwords, headers and cookies are for these links only. The rest stays for the next ones.
function clear() {
  for (const field of [box, ...options].filter((field) => !("lasting" in field.dataset))) {
    if (field.type === "checkbox") field.checked = false;
    else field.value = "";
  }
  form.elements.lane.value = "auto";
  lanes = {};
  $("preview").replaceChildren();
  countOptions();
}

form.addEventListener("input", ({ target }) => {
  if ($("options").contains(target)) return countOptions();
  if (target.dataset.link) lanes[target.dataset.link] = target.value;
  else if (target !== box) lanes = {};
  clearTimeout(timer);
  timer = setTimeout(preview, 150);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  hint("Queueing…");
  const sent = { ...pasted(), options: valuesOf(options) };
  try {
    const { jobs, refused } = await (await ask("ui/paste", sent)).json();
    const fresh = jobs.filter((job) => job.status !== "COMPLETED").length;
    if (box.value === sent.text) clear();
    const done = fresh ? `${fresh} job${fresh > 1 ? "s" : ""} queued` : "Already fetched";
    if (refused.length) {
      hint(`${done}. ${refused.length} left out: ${refused.slice(0, 5).join("; ")}`, "bad");
    } else {
      hint(done, "good");
      timer = setTimeout(preview, 6000);
    }
    go("./");
  } catch (error) {
    hint(error.message, "bad");
  }
  form.ariaBusy = null;
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

$("show-options").addEventListener("click", ({ target }) => {
  $("options").hidden = !$("options").hidden;
  target.ariaExpanded = String(!$("options").hidden);
});

document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-offer]")?.dataset.offer;
  if (!link) return;
  box.value = `${box.value.trim()}\n${link}`.trim();
  box.focus();
  preview();
});

if (!$("hint").textContent) preview();
