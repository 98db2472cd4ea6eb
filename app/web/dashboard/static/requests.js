// Asking the server, and telling the person what came of it.

export const $ = (id) => document.getElementById(id);

export async function ask(path, body) {
  const headers = { "X-Tugline-Page": "1" };
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const options = body ? { method: "POST", headers, body: sent } : {};
  const response = await fetch(path, options).catch(() => {
    throw new Error("Tugline does not answer.");
  });
  if (response.status === 401) location.reload();
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
}

export function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return field.value !== "";
}

// A form's values as the API takes them. A blank or untouched field is left out.
export function valuesOf(fields) {
  const value = (field) => {
    if (field.type === "checkbox") return field.checked;
    if ("lines" in field.dataset) return field.value.split("\n").filter((line) => line.trim());
    return "number" in field.dataset ? Number(field.value) : field.value;
  };
  const given = [...fields].filter((field) => field.name && isChanged(field));
  return Object.fromEntries(given.map((field) => [field.name, value(field)]));
}

let toastTimer;

export function toast(text, tone = "") {
  $("toast").className = tone;
  $("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").textContent = ""), 6000);
}
