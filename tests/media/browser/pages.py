"""Pages whose own video is /main.mp4. /a.mp4, /ads/spot.mp4 and /b.mp4 are not it."""

import json

SIZE = 'width="640" height="360"'
BOX = "width: 640px; height: 360px"
MAIN = f'<video {SIZE} controls src="/main.mp4"></video>'
EMPTY = f'<video id="v" {SIZE} controls></video>'
START = f"document.body.insertAdjacentHTML('afterbegin', `{MAIN}`)"
BACKGROUND = """<video autoplay muted loop src="/b.mp4"
    style="position: fixed; inset: 0; width: 100%; z-index: -1"></video>"""


def linked(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def preroll(advert, attributes="", label=""):
    return f"""<div style="position: relative; {BOX}">
      <video id="v" {SIZE} src="{advert}" {attributes}></video>
      <span id="label" style="position: absolute; left: 9px; top: 9px">{label}</span></div>
      <script>v.addEventListener("ended", () => {{
        label.remove(); v.src = "/main" + ".mp4"; v.play() }}, {{once: true}})</script>"""


PAGES = {
    "a video tag": MAIN,
    "preload=none": '<video controls preload="none" src="main.mp4"></video>',
    "og:video": '<meta property="og:video" content="/main.mp4"><p>Get our app',
    "a source set by script": f"""{EMPTY}<script>
        fetch("/absent").then(() => v.src = "/main" + ".mp4")</script>""",
    "an iframe": f'<iframe {SIZE} src="/inner"></iframe>',
    "click-to-play": f"""{EMPTY}<button id="go">Play</button><script>
        go.onclick = (event) => {{ if (event.isTrusted) v.src = "/main.mp4" }}</script>""",
    "an advert before the video": preroll("/ads/spot.mp4", "autoplay"),
    "an unlabelled advert before the video": preroll("/a.mp4", "controls"),
    "a captioned advert that is longer": preroll("/b.mp4", "autoplay controls", "Ad 1 of 1"),
    "a long advert that only VAST names": preroll("", "autoplay controls")
    + """<script>fetch("/vast.xml").then((r) => r.text()).then((text) => v.src = new DOMParser()
        .parseFromString(text, "text/xml").querySelector("MediaFile").textContent)</script>""",
    "a long advert before a video of the declared length": preroll("/long.mp4", "controls")
    + linked({"@type": "VideoObject", "duration": "PT2S"}),
    "a long advert whose player keeps its speed": preroll("/long.mp4", "controls")
    + "<script>v.onratechange = () => v.src.includes('long') && (v.playbackRate = 1)</script>"
    + "<script>v.onseeking = () => v.currentTime > 7 && (v.currentTime = 6.5)</script>",
    "a short post-roll": f"""<video id="v" {SIZE} controls src="/main.mp4"></video>
        <script>v.addEventListener("ended", () => v.src = "/blink.mp4", {{once: true}})</script>""",
    "two unlabelled adverts in a row": f"""<video id="v" {SIZE} autoplay src="/a.mp4"></video>
        <script>const queue = ["/a.mp4?2", "/main.mp4"];
        v.onended = () => queue.length && (v.src = queue.shift())</script>""",
    "an advert in an element of its own": f"""
        <video id="first" {SIZE} autoplay src="/b.mp4"></video><script>
        first.onended = () => {{ first.remove(); {START} }}</script>""",
    "an advert that gives way on a timer": f"""
        <video id="v" {SIZE} autoplay loop src="/b.mp4"></video>
        <script>setTimeout(() => v.src = "/main.mp4", 1200)</script>""",
    "an advert with a skip button": f"""<div class="ad-container" id="box">
        <video {SIZE} autoplay loop src="/b.mp4"></video>
        <button onclick="box.remove(); go()">Skip ad</button></div>
        <script>const go = () => {START}</script>""",
    "a larger advert in a frame": """
        <div id="sponsored"><iframe width="900" height="600" src="/other">
        </iframe></div><video controls src="/main.mp4"></video>""",
    "a muted background": f"""{BACKGROUND}
        <video controls preload="none" src="/main.mp4"></video>""",
    "a background and an overlay button": f"""{BACKGROUND}<div style="position: relative; {BOX}">
        <div id="go" class="vjs-big-play-button" style="position: absolute; inset: 40%"></div></div>
        <script>go.addEventListener("click", () => {START})</script>""",
    "a poster that is only clickable": f"""<div id="go" style="{BOX}"></div>
        <script>go.addEventListener("pointerdown", () => {START})</script>""",
    "a play button under a banner": f"""<button aria-label="Play video" onclick="go()">▶</button>
        <div style="position: fixed; inset: 0">We use cookies</div>
        <script>const go = () => {START}</script>""",
    "suggestions before the video": f"""<ul class="related-videos">
        <li><video {SIZE} controls src="/b.mp4"></video></ul>
        <a href="/next"><video {SIZE} controls src="/a.mp4"></video></a>
        <video controls src="/main.mp4"></video>""",
    "a reply with a video": f"""<article>{MAIN}</article>
        <article><video {SIZE} controls src="/b.mp4"></video></article>""",
    "a next video that follows by itself": f"""<h1 id="heading">Rain</h1>
        <video id="v" {SIZE} controls src="/main.mp4"></video><script>
        v.onended = () => {{ heading.textContent = "Snow"; v.src = "/b.mp4" }}</script>""",
    "a thread in which the post is not the first": f"""
        <article><a href="/earlier">1h</a><video {SIZE} controls src="/b.mp4"></video></article>
        <article><a href="/watch">Now</a><video controls src="/main.mp4"></video></article>""",
    "a teaser beside a Play button": f"""<h1>Rain</h1><video autoplay muted src="/b.mp4"></video>
        <form><button type="button" onclick="go()">Play</button></form>
        <script>const go = () => {START}</script>""",
    "a source that is set when playing starts": f"""<div class="ad-supported">{EMPTY}</div>
        <script>v.onplay = () => v.src ||= "/main.mp4"</script>""",
    "a closed shadow root": f"""<div id="host"></div><script>
        host.attachShadow({{mode: "closed"}}).innerHTML = `{MAIN}`</script>""",
    "source tags in two sizes": """<video controls preload="none">
        <source src="/b.mp4" type="video/mp4"><source src="/main.mp4" type="video/mp4"></video>""",
    "a quality menu that starts low": """<video controls src="/b.mp4">
        <source src="/b.mp4"><source src="/main.mp4"></video>""",
    "a source tag that is dead": """<video controls>
        <source src="/absent.webm"><source src="/main.mp4"></video>""",
    "a late script": f"<script>setTimeout(() => {START}, 3000)</script>",
    "a player far down that loads when seen": f"""<div style="height: 4000px"></div>{EMPTY}<script>
        new IntersectionObserver(([e]) => e.isIntersecting && (v.src = "/main.mp4")).observe(v)
        </script>""",
    "JSON-LD": linked({"@type": "ItemList", "itemListElement": [{"contentUrl": "/b.mp4"}]})
    + linked({"@graph": [{"@type": "VideoObject", "contentUrl": "/main.mp4"}]})
    + BACKGROUND,
    "og:video that names a player": """<meta property="og:video" content="/inner">
        <meta property="og:video:type" content="text/html"><p>Get our app""",
    "a file that a script turns into a blob": f"""{EMPTY}<script>fetch("/b.mp4");
        fetch("/main.mp4").then((r) => r.blob()).then((b) => v.src = URL.createObjectURL(b))
        </script>""",
    "a page that never finishes loading": f"""<meta property="og:video" content="/main.mp4">
        {MAIN}<img src="/never">""",
    "a dialog and a redirect by script": "<script>alert('Hello'); location = '/inner'</script>",
}

# Feeds what it can of a stream to Media Rendition Extensions, as HLS players do.
PLAYER = """<script>
async function play(video, address, headers) {
  const get = (url, base) => fetch(new URL(url, base), {headers});
  const lines = async (response) => (await response.text()).split("\\n").filter(Boolean);
  const source = new MediaSource();
  video.src = URL.createObjectURL(source);
  await new Promise((opened) => (source.onsourceopen = opened));
  let response = await get(address, location);
  let playlist = await lines(response);
  const urls = () => playlist.filter((line) => !line.startsWith("#"));
  const isMaster = playlist.some((line) => line.includes("STREAM-INF"));
  if (isMaster) playlist = await lines((response = await get(urls()[0], response.url)));
  const init = playlist.join().match(/MAP:URI="(.*?)"/)?.[1];
  const codecs = isMaster ? "avc1.64000d" : "avc1.64000d,mp4a.40.2";
  const buffer = source.addSourceBuffer(`video/mp4; codecs="${codecs}"`);
  for (const name of [init, ...urls()].filter(Boolean)) {
    buffer.appendBuffer(await (await get(name, response.url)).arrayBuffer());
    await new Promise((done) => (buffer.onupdateend = done));
  }
  source.endOfStream();
}
</script>"""
