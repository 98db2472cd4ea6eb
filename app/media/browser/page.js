// `window.__tugline`: what the worker asks of a frame. frame_report.py describes the answers.

const SHORT_S = 120;
const videos = []; // An element's place in this list is its id.
const hurried = new WeakMap();
const endedAt = new WeakMap();
const measured = new Map();
const presses = new WeakMap();
const readDocuments = new WeakSet();
const documentId = String(Math.random());

const finite = (number) => (Number.isFinite(number) && number > 0 ? number : null);
const meta = (...keys) =>
  keys
    .map((key) => document.querySelector(`meta[property="${key}"], meta[name="${key}"]`)?.content)
    .find(Boolean) ?? null;

function absolute(url) {
  try {
    return typeof url === "string" && url.trim() ? new URL(url, document.baseURI).href : null;
  } catch {
    return null;
  }
}

function track(video) {
  if (!videos.includes(video)) {
    videos.push(video);
    // A player may swap the source in its own handler, before the next look.
    const note = () => endedAt.set(video, [...(endedAt.get(video) ?? []), video.currentSrc]);
    video.addEventListener("ended", note, { capture: true });
  }
  return videos.indexOf(video);
}

// Several sources of one element seldom say how tall they are; their headers do.
function measure(url) {
  if (!measured.has(url)) {
    const probe = Object.assign(document.createElement("video"), { preload: "metadata" });
    measured.set(url, undefined);
    probe.onloadedmetadata = probe.onerror = () => {
      measured.set(url, probe.videoHeight || null);
      probe.onerror = null;
      probe.src = "";
    };
    probe.src = url;
  }
  return measured.get(url);
}

// For a file that Chromium cannot measure, as when it lacks the codec.
function labelledHeight(tag) {
  const labels = ["size", "res", "label", "title", "data-res", "data-quality"];
  const said = labels.map((name) => tag.getAttribute(name)?.match(/(\d{3,4})(p|$)/i)).find(Boolean);
  return Number((said ?? tag.src?.match(/(?<!\d)(\d{3,4})p(?![a-z])/i))?.[1]) || null;
}

const addressOf = (element) => absolute(element.getAttribute("src") || element.dataset.src);

function sourcesOf(video) {
  const tags = [...video.querySelectorAll("source")].filter((tag) => !/^audio/.test(tag.type));
  // A player with a quality menu copies one of the tags' addresses to the element.
  const isOfTags = !video.getAttribute("src") || tags.some((tag) => addressOf(tag) === video.src);
  const isFed = (tag) => addressOf(tag)?.startsWith("blob:");
  const own = (isOfTags ? [video, ...tags] : [video]).filter(addressOf);
  const found = own.some(isFed) ? own.filter(isFed) : own;
  return found.map((tag) => {
    const [url, type] = [addressOf(tag), tag.type ?? ""];
    if (/mpegurl|\.m3u8|dash\+xml|\.mpd/i.test(type + url)) return { url, type, height: null };
    if (url === video.currentSrc && video.videoHeight) return { url, type, height: video.videoHeight };
    const height = found.length > 1 ? measure(url) : null;
    return { url, type, height: height === null ? labelledHeight(tag) : height };
  });
}

function tracksOf(video) {
  return [...video.querySelectorAll("track")]
    .filter((tag) => /subtitles|captions/.test(tag.kind) && addressOf(tag))
    .map((tag) => ({ url: addressOf(tag), language: tag.srclang || "und" }));
}

function embedOf(frame) {
  const waiting = frame.getAttributeNames().filter((name) => /^data-.*src/.test(name));
  const addresses = ["src", ...waiting].map((name) => absolute(frame.getAttribute(name)));
  const url = addresses.find((address) => /^https?:/.test(address));
  const mayPlay = frame.allowFullscreen || /autoplay|fullscreen|encrypted-media/.test(frame.allow);
  return url ? [{ ...placeOf(frame), url, may_play: mayPlay }] : [];
}

function describe(video, captions, posts) {
  const place = placeOf(video);
  const sources = sourcesOf(video);
  const isLoaded = video.readyState > 0 && sources.some(({ url }) => url === video.currentSrc);
  const hurry = hurried.get(video);
  const post = [...lineage(video)].find((node) => posts.includes(node));
  return {
    ...place,
    id: track(video),
    advert: place.advert || captions.some((caption) => overlaps(caption, video)),
    sources,
    tracks: tracksOf(video),
    playing: isLoaded ? video.currentSrc : null,
    fed_bytes: bytesBehindUrl.get(video.src || video.currentSrc)?.() ?? null,
    poster: absolute(video.getAttribute("poster")),
    duration_s: isLoaded ? finite(video.duration) : null,
    endless: isLoaded && video.duration === Infinity,
    controls: video.controls,
    muted: video.muted || video.defaultMuted,
    loop: video.loop,
    has_audio: isLoaded && video.webkitAudioDecodedByteCount > 0,
    ended: endedAt.get(video) ?? [],
    resists: Boolean(hurry?.source === video.currentSrc && hurry.resists),
    stuck: Boolean(video.error || video.networkState === 3) || hasStalled(video, hurry),
    drm: Boolean(video.mediaKeys),
    camera: video.srcObject instanceof MediaStream,
    post: post ? posts.indexOf(post) : null,
  };
}

function hasStalled(video, hurry) {
  return hurry?.source === video.currentSrc && performance.now() - hurry.movedAt > 2000;
}

// Only the page's own subject: lists of related videos are nested deeper.
function linkedData() {
  const nodes = [...document.querySelectorAll('script[type="application/ld+json"]')].flatMap((tag) => {
    try {
      return [JSON.parse(tag.textContent)].flat().flatMap((node) => node["@graph"] ?? node);
    } catch {
      return [];
    }
  });
  const found = nodes
    .flatMap((node) => [node, node?.video, node?.mainEntity, node?.associatedMedia].flat())
    .filter((node) => [node?.["@type"]].flat().includes("VideoObject"));
  return found.find((node) => absolute(node.url) === location.href) ?? found[0] ?? {};
}

function declarations() {
  const data = linkedData();
  const string = (value) => [value, value?.[0], value?.name, value?.[0]?.name, value?.url].find(
    (item) => typeof item === "string",
  );
  const shared = absolute(meta("og:video:secure_url", "og:video:url", "og:video"));
  const isFile = /\.(mp4|m4v|mov|webm|m3u8|mpd)(\?|$)/i.test(shared);
  const isPlayer = !isFile && /html|flash|embed|player/.test(meta("og:video:type") ?? shared);
  const marked = document.querySelector("[itemtype$=VideoObject] [itemprop=contentUrl]");
  const files = [string(data.contentUrl), !isPlayer && shared, meta("twitter:player:stream")];
  files.push(marked?.content ?? marked?.href);
  return {
    files: files.map(absolute).filter(Boolean),
    player: absolute((isPlayer && shared) || string(data.embedUrl) || meta("twitter:player")),
    title: meta("og:title", "twitter:title") || string(data.name) || document.title,
    author: string(data.author) || string(data.creator) || meta("author", "twitter:creator"),
    image: absolute(meta("og:image", "og:image:url", "twitter:image") || string(data.thumbnailUrl)),
    date: string(data.uploadDate) || meta("video:release_date", "article:published_time"),
    length: String(string(data.duration) ?? meta("video:duration", "og:video:duration") ?? ""),
    description: string(data.description) || meta("og:description", "twitter:description"),
  };
}

function newDocuments() {
  const tags = [...document.querySelectorAll('script[type="application/json"], script[id^="__"]')];
  const whole = tags.filter((tag) => document.readyState !== "loading" || tag.nextSibling);
  const unread = whole.filter((tag) => !readDocuments.has(tag));
  unread.forEach((tag) => readDocuments.add(tag));
  return unread.map((tag) => tag.textContent);
}

const api = {
  look(withDocuments) {
    const elements = everyElement();
    const present = elements.filter((element) => element.localName === "video");
    const captions = present.length ? advertCaptions(elements) : [];
    const posts = elements.filter(
      (element) => element.matches("article, [role=article], .post") && element.querySelector("video"),
    );
    const described = present.map((video) => describe(video, captions, posts));
    return {
      id: documentId,
      url: /^https?:/.test(location.href) ? location.href : document.baseURI,
      subject: `${location.pathname}${location.search} ${document.querySelector("h1")?.textContent}`,
      ready: document.readyState !== "loading",
      videos: described,
      embeds: elements.filter((element) => element.localName === "iframe").flatMap(embedOf),
      measuring: [...measured.values()].includes(undefined),
      next_timer_s: secondsToNextTimer(),
      counting_down: mayBeCountingDown(),
      asked_for_drm: askedForDrm,
      declared: declarations(),
      documents: withDocuments ? newDocuments() : [],
    };
  },

  placeOf,

  // Play a short video to its end at once: if it was an advert, the real one follows.
  hurry(id) {
    const video = videos[id];
    let state = hurried.get(video);
    if (state?.source !== video.currentSrc) {
      state = { source: video.currentSrc, time: -1 };
      hurried.set(video, state);
      const reset = () => (video.playbackRate = 1);
      video.addEventListener("emptied", reset, { once: true });
    }
    if (video.currentTime > state.time) {
      Object.assign(state, { time: video.currentTime, movedAt: performance.now() });
    }
    if (video.ended) return;
    if (video.paused) video.play().catch(() => {});
    if (!(video.duration <= SHORT_S) || video.paused) return;
    const end = video.seekable.length ? video.seekable.end(video.seekable.length - 1) - 0.1 : 0;
    state.resists ||= state.spedUp && video.playbackRate < 2;
    if (!state.sought && end > video.currentTime) [state.sought, video.currentTime] = [true, end];
    [state.spedUp, video.playbackRate] = [true, 16];
  },

  // The next thing to click, if any is left that belongs to a player of at least this area.
  nextButton({ leastArea, most }) {
    const offers = everyElement()
      .map((element) => ({ element, rank: playRank(element) }))
      .filter(({ element, rank }) => rank && (presses.get(element) ?? 0) < (rank === 4 ? 9 : most))
      .map((offer) => ({ ...offer, ...placeOf(offer.element), stage: stageOf(offer.element) }))
      .filter(({ area, rank, advert, aside }) => area && (rank === 4 || !(advert || aside)))
      .map((offer) => ({ ...offer, size: offer.stage ? areaOf(offer.stage) : 0 }))
      .filter(({ rank, size, stage }) => {
        return rank === 4 || !leastArea || (size >= leastArea && !stage.querySelector("h1"));
      });
    const times = ({ element }) => presses.get(element) ?? 0;
    offers.sort((a, b) => times(a) - times(b) || b.rank - a.rank || b.size - a.size);
    if (!offers.length) return null;
    const { element } = offers[0];
    presses.set(element, times(offers[0]) + 1);
    if (element.localName === "video") element.play().catch(() => {});
    element.scrollIntoView({ block: "center", behavior: "instant" });
    const box = element.getBoundingClientRect();
    const top = element.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    const isCovered = !top || !(stageOf(element) ?? element).contains(top);
    if (!isCovered) return element;
    element.click(); // A pointer would hit the banner in front of it.
    return true;
  },

  // Lazy players load once they have been in view. True while there is more to see.
  scroll() {
    for (const frame of document.querySelectorAll("iframe[loading=lazy]")) frame.loading = "eager";
    const before = scrollY;
    scrollBy({ top: innerHeight * 0.9, behavior: "instant" });
    return scrollY > before && scrollY < 12 * innerHeight;
  },

  embed(url) {
    const frame = Object.assign(document.createElement("iframe"), { src: url, allow: "autoplay" });
    frame.style = "width: 854px; height: 480px";
    document.body.prepend(frame);
  },

  signs() {
    const challenge = `#challenge-form, #challenge-running, .cf-turnstile, .g-recaptcha, .h-captcha,
      [id*=captcha i], iframe[src*=captcha i], iframe[src*="challenges.cloudflare.com"]`;
    const shown = (selector) => everyElement().some((e) => e.matches(selector) && areaOf(e));
    return {
      text: `${document.title}\n${document.body?.innerText.slice(0, 5000) ?? ""}`,
      password: shown("input[type=password]"),
      challenge: Boolean(document.querySelector(challenge)),
    };
  },
};

Object.defineProperty(window, "__tugline", { value: api });
