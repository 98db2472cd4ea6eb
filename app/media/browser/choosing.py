"""Compares a page's likeliest video with the other players on it. No I/O."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from app.media.browser.frame_report import Element, Embed, Place
from app.media.browser.video_candidates import Candidate, Likelihood, PlayerSource

_LEAST_PLAYER_AREA = 160 * 90
_EQUAL = 0.8  # Two players are of equal size if one has this share of the other's area.
_PREVIEW_URL = re.compile(r"(?<![a-z])(preview|teaser|trailer|thumb(nail)?)s?(?![a-z])")


def videos_of_post(best: Candidate, candidates: list[Candidate]) -> list[Candidate]:
    """The videos of the post or the lesson that `best` is in, in the page's order."""
    lead = best.shown
    if lead is None:
        return [best]
    chosen = {_element_key(lead): best}
    for other in candidates:
        if (seen := other.shown) and other.likelihood == best.likelihood and seen.is_current:
            is_new = all(_urls(one).isdisjoint(_urls(other)) for one in chosen.values())
            if is_new and is_in_same_post(lead, seen):
                chosen.setdefault(_element_key(seen), other)
    return [chosen[key] for key in sorted(chosen)]


def is_in_same_post(lead: PlayerSource, other: PlayerSource) -> bool:
    one, two = lead.element, other.element
    if one.controls != two.controls or not two.is_own:
        return False
    if one.post is not None and lead.frame == other.frame:
        return one.post == two.post and two.area >= one.area / 2
    is_player = one.controls or not (one.muted or two.muted)
    return is_player and one.post == two.post and _are_equal(one, two)


def sourceless_players(
    all_shown: Iterable[PlayerSource], candidates: list[Candidate]
) -> list[PlayerSource]:
    """The page's own players for which no source is known."""
    read = {_element_key(candidate.shown) for candidate in candidates if candidate.shown}
    return [
        shown
        for shown in all_shown
        if shown.is_current and _element_key(shown) not in read and _is_player(shown.element)
    ]


def is_placeholder(best: Candidate, sourceless: list[PlayerSource], has_player: bool) -> bool:
    """Whether `best` is a decoration or a preview, and the real video is in another player."""
    if best.likelihood < Likelihood.LIKELY:
        return bool(sourceless) or (has_player and best.likelihood is Likelihood.WEAK)
    areas = [s.element.area for s in sourceless if s.element.controls or s.element.fed_bytes]
    if not areas:
        return False
    if any(_PREVIEW_URL.search(urlsplit(url).path.lower()) for url in _urls(best)):
        return True
    if best.shown is None or best.is_declared:
        return False
    element = best.shown.element
    is_teaser = element.muted and not element.controls
    return max(areas) > (_EQUAL if is_teaser else 2) * element.area


def main_embeds(embeds: list[Embed], own: Iterable[PlayerSource]) -> tuple[str, ...]:
    """The largest embedded players, unless one of the page's own is about as large."""
    shown = [embed for embed in embeds if _may_be_main(embed)]
    largest = max(shown, key=lambda embed: embed.area, default=None)
    if largest is None:
        return ()
    if any(
        s.is_current and _is_player(s.element) and 2 * s.element.area >= largest.area for s in own
    ):
        return ()
    return tuple(dict.fromkeys(embed.url for embed in shown if _are_equal(embed, largest)))


def has_blank_player(embeds: list[Embed]) -> bool:
    return any(e.may_play and _may_be_main(e) for e in embeds)


def _is_player(element: Element) -> bool:
    is_offered = element.controls or not element.muted or bool(element.fed_bytes)
    return _may_be_main(element) and is_offered and not element.is_decoration


def _may_be_main(place: Place) -> bool:
    return place.is_own and place.area >= _LEAST_PLAYER_AREA


def _are_equal(one: Place, other: Place) -> bool:
    return min(one.area, other.area) >= _EQUAL * max(one.area, other.area, 1)


def _element_key(shown: PlayerSource) -> tuple[int, int]:
    return int(shown.frame), shown.element.id


def _urls(candidate: Candidate) -> set[str]:
    return {source.url for source in candidate.video.sources}
