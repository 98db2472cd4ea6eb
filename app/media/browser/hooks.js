// Runs in every frame before the page's own scripts, and notes what the DOM will not show later.

const shadowRoots = new Set();
const listensForClicks = new WeakSet();
const bytesBehindUrl = new Map(); // blob: URL -> function giving the bytes that it was fed
const bytesAppended = new WeakMap();
const ownerOfBuffer = new WeakMap();
const timers = new Map(); // id -> when it is due
const intervals = new Map(); // id -> when it was set
const timesSet = new Map();
let askedForDrm = false;

function after(owner, name, note) {
  if (!owner?.[name]) return;
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      const result = Reflect.apply(original, self, args);
      try {
        note(result, self, args);
      } catch {}
      return result;
    },
  });
}

after(Element.prototype, "attachShadow", (root) => shadowRoots.add(root));
after(EventTarget.prototype, "addEventListener", (_, target, [type]) => {
  if (/^(click|mousedown|mouseup|pointerdown|pointerup)$/.test(type)) listensForClicks.add(target);
});
after(URL, "createObjectURL", (url, _, [source]) => {
  bytesBehindUrl.set(url, () => source.size ?? bytesAppended.get(source));
});
after(window.MediaSource?.prototype, "addSourceBuffer", (buffer, source) => {
  ownerOfBuffer.set(buffer, source);
});
after(window.SourceBuffer?.prototype, "appendBuffer", (_, buffer, [data]) => {
  const source = ownerOfBuffer.get(buffer);
  bytesAppended.set(source, (bytesAppended.get(source) ?? 0) + data.byteLength);
});
after(Navigator.prototype, "requestMediaKeySystemAccess", () => (askedForDrm = true));

// A pending timer may be about to bring the video. One that keeps being set is a heartbeat.
after(window, "setTimeout", (id, _, [callback, delay]) => {
  if (!(delay >= 100)) return;
  const key = `${delay} ${String(callback).slice(0, 200)}`;
  timesSet.set(key, (timesSet.get(key) ?? 0) + 1);
  if (timesSet.get(key) <= 5) timers.set(id, performance.now() + Number(delay));
});
after(window, "setInterval", (id) => intervals.set(id, performance.now()));
for (const name of ["clearTimeout", "clearInterval"]) {
  after(window, name, (_, __, [id]) => timers.delete(id) || intervals.delete(id));
}

function secondsToNextTimer() {
  const now = performance.now();
  for (const [id, due] of timers) if (due < now - 50) timers.delete(id);
  return timers.size ? Math.max(Math.min(...timers.values()) - now, 0) / 1000 : null;
}

function mayBeCountingDown() {
  return [...intervals.values()].some((since) => performance.now() - since < 8000);
}

function everyElement() {
  const elements = [];
  for (const root of [document, ...shadowRoots]) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) shadowRoots.add(element.shadowRoot); // Made by markup.
      elements.push(element);
    }
  }
  return elements;
}
