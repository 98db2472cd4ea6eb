// What an element's size, names and surroundings say about its part in the page.

const ADVERT = /\b(ads?|advert\w*|adsbygoogle|(pre|mid|post) ?roll|sponsor(ed)?|commercial|outstream)\b/;
const ASIDE = /\b(related|suggest\w*|recommend\w*|up ?next|sidebar|more videos|trending|repl(y|ies)|comments?)\b/;
// "no-ads", "has-comments" and the like describe a layout or a feature, not this content.
const NOT_A_LABEL = /\b(no|has|with|without|free|enabled|disabled|hide|allow|created|supported|and|layout|tag|category)\b/;
const ADVERT_CAPTION = /^(ad|advert|advertisement|sponsored)( ?[:·•-]? ?\(?\d[\w :/)]*)?$|^skip ad/i;
const PLAY = /\b(play|watch|start|playbutton|playbtn|reproducir|abspielen|lecture|assistir|riproduci)\b|(load|show) (the )?video|[▶►▷⏵]|再生|播放|재생|смотреть/;
const GO = /^(go|load|show|view|open|click( here| me)?)\W*$/i;
const NOT_PLAY = /\b(next|previous|later|list|store|google|trial|trailer|auto|all|pause|sign|log|buy|rent|subscri\w*)\b/;

const parentOf = (element) => element.parentElement ?? element.getRootNode().host;
const words = (text) => text.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[-_\d]+/g, " ").toLowerCase();

function* lineage(element) {
  for (let node = element; node && node !== document.body; node = parentOf(node)) yield node;
}

function names(element) {
  const described = ["id", "aria-label", "data-testid"].map((name) => element.getAttribute(name));
  const flags = element.getAttributeNames().filter((name) => /^data-ad(vert\w*|-slot)?$/.test(name));
  return [element.localName, ...element.classList, ...described, ...flags]
    .filter(Boolean)
    .map(words)
    .filter((name) => name.split(" ").length <= 4 && !NOT_A_LABEL.test(name));
}

function areaOf(element) {
  const shown = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const box = element.getBoundingClientRect();
  return shown && box.right + scrollX > 0 && box.bottom + scrollY > 0 ? box.width * box.height : 0;
}

function leadsElsewhere(element) {
  if (element.localName !== "a" || !/^https?:/.test(element.href)) return false;
  const isFile = /\.(mp4|webm|mov|m3u8)$/i.test(element.pathname); // A fallback, or a lightbox.
  return !isFile && element.href.split("#")[0] !== location.href.split("#")[0];
}

// In a thread each post links to itself, so the one that links to this page is this page's.
function isAnotherPost(node) {
  const linksHere = (post) => [...post.querySelectorAll("a")].some(
    (link) => link.pathname === location.pathname && !link.getAttribute("href").startsWith("#"),
  );
  if (node.localName !== "article" || linksHere(node)) return false;
  return [...document.querySelectorAll("article")].some(linksHere);
}

function placeOf(element) {
  const place = { area: areaOf(element), advert: false, aside: false };
  for (const node of lineage(element)) {
    if (node.localName === "main" || node.querySelector("h1, main")) break; // A page-wide wrapper.
    const labels = names(node);
    place.advert ||= labels.some((name) => ADVERT.test(name));
    place.aside ||= labels.some((name) => ASIDE.test(name)) || leadsElsewhere(node);
    place.aside ||= node.matches("aside, nav, footer, [role=complementary]") || isAnotherPost(node);
  }
  return place;
}

function overlaps(one, other) {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

const captionOf = (element) => (element.children.length < 3 ? element.textContent.trim() : "");

function advertCaptions(elements) {
  const leaves = elements.filter((element) => !element.children.length);
  return leaves.filter((leaf) => ADVERT_CAPTION.test(leaf.textContent.trim()) && areaOf(leaf));
}

function isClickable(element) {
  return (
    element.matches("button, a, input[type=button], input[type=image], [role=button]") ||
    listensForClicks.has(element) ||
    Boolean(element.onclick) ||
    getComputedStyle(element).cursor === "pointer"
  );
}

// The player or poster that a button belongs to.
function stageOf(element) {
  return [...lineage(element)].find((node) => {
    const box = node.getBoundingClientRect();
    return box.width >= 200 && box.height >= 100;
  });
}

function isBesidePlayer({ parentElement: parent }) {
  return parent?.querySelector("video") || (parent && /player|video/.test(names(parent).join()));
}

// How surely a click on this element starts a video; 0 for one that must be left alone. The
// context may be signed in, so a button whose words say anything else is never pressed.
function playRank(element) {
  const submits = element.form && /^(submit|image)$/.test(element.type);
  if (submits || element.matches(":disabled, html, body, script, style, form, label")) return 0;
  const caption = (element.value ?? "").toString() || captionOf(element);
  const said = [caption.length <= 40 ? caption : "", element.title, element.getAttribute("alt")];
  const label = words([...said, ...names(element)].filter(Boolean).join(" "));
  if (/^skip( ads?| advert\w*)?\W*$/i.test(caption) || /\b(skip ad|ad skip)/.test(label)) {
    return isClickable(element) ? 4 : 0;
  }
  if (NOT_PLAY.test(label)) return 0;
  if (PLAY.test(label)) return isClickable(element) ? 3 : caption.length < 3 ? 1 : 0;
  if (element.localName === "video") return element.currentSrc ? 0 : 2;
  if (GO.test(caption)) return isClickable(element) && isBesidePlayer(element) ? 1 : 0;
  const isPoster = element.localName === "img" || /\b(player|poster|video|overlay|cover|facade|embed)\b/.test(label);
  const isBlank = !caption && !element.getAttribute("aria-label");
  if (!(isPoster || isBlank) || !isClickable(element)) return 0;
  const video = element.parentElement?.querySelector("video, img");
  return stageOf(element) === element || (isBlank && video && overlaps(element, video)) ? 1 : 0;
}
