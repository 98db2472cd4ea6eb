import pytest

from app.core.errors import PermanentError
from app.media.streams.dash import Manifest, is_mpd
from app.media.streams.manifests import outline

BASE = "https://cdn.test/v/"
TEMPLATE = '<SegmentTemplate media="$RepresentationID$-$Number$" duration="2"/>'


def mpd(*periods, top="", attributes='mediaPresentationDuration="PT5S"'):
    bodies = "".join(p if p.startswith("<Period") else f"<Period>{p}</Period>" for p in periods)
    return f'<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" {attributes}>{top}{bodies}</MPD>'.encode()


def group(inner, kind="video", name="a", attributes="", own=""):
    representation = f'<Representation id="{name}" {attributes}>{own}</Representation>'
    return f'<AdaptationSet mimeType="{kind}/mp4">{inner}{representation}</AdaptationSet>'


def version(body, height=None, language=None, **options):
    return Manifest(body, f"{BASE}i.mpd").version(height, language, **options)


def names(body, *choices, track=0, **options):
    segments = version(body, *choices, **options).tracks[track].segments
    return " ".join(segment.resource.url.removeprefix(BASE) for segment in segments)


def timeline(entries):
    listed = f"<SegmentTimeline>{entries}</SegmentTimeline>"
    return f'<SegmentTemplate media="$Time$">{listed}</SegmentTemplate>'


ADDRESSING = {
    "a nominal length": (mpd(group(TEMPLATE)), "a-1 a-2 a-3"),
    "a last number": (mpd(group(TEMPLATE.replace("/>", ' endNumber="2"/>'))), "a-1 a-2"),
    "times with no timeline": (
        mpd(group('<SegmentTemplate media="$Time$" duration="2" presentationTimeOffset="10"/>')),
        "10 12 14",
    ),
    "repeats up to the end": (mpd(group(timeline('<S d="1"/><S d="2" r="-1"/>'))), "0 1 3"),
    "repeats up to the next entry": (
        mpd(group(timeline('<S t="0" d="2" r="-1"/><S t="4" d="1"/>'))),
        "0 2 4",
    ),
    "a template on two levels": (
        mpd(group(TEMPLATE, own='<SegmentTemplate startNumber="7"/>')),
        "a-7 a-8 a-9",
    ),
    "nested base addresses": (
        mpd(group(f"<BaseURL>\n ../y/\n</BaseURL>{TEMPLATE}"), top="<BaseURL>x/</BaseURL>"),
        "y/a-1 y/a-2 y/a-3",
    ),
    "periods with only their starts": (
        mpd(group(TEMPLATE), f'<Period start="PT2S">{group(TEMPLATE, name="b")}</Period>'),
        "a-1 b-1 b-2",
    ),
    "padded numbers and a dollar": (
        mpd(
            group(
                '<SegmentTemplate media="$Bandwidth$$$-$Number%03d$" duration="2.5"/>',
                attributes='bandwidth="9"',
            ),
            attributes='mediaPresentationDuration="PT4S"',
        ),
        "9$-001 9$-002",
    ),
    "times too large for a float": (
        mpd(group(timeline('<S t="90071992547409931" d="2" r="1"/>'))),
        "90071992547409931 90071992547409933",
    ),
    "a list that outlasts its period": (
        mpd(group('<SegmentList duration="5">' + '<SegmentURL media="s"/>' * 2 + "</SegmentList>")),
        "s s",
    ),
    "a last number and no length": (
        mpd(group(TEMPLATE.replace("/>", ' endNumber="2"/>')), attributes=""),
        "a-1 a-2",
    ),
    "one file": (mpd(group("", own="<BaseURL>all.mp4</BaseURL><SegmentBase/>")), "all.mp4"),
}


@pytest.mark.parametrize("form", ADDRESSING)
def test_each_way_of_naming_segments_is_read(form):
    body, expected = ADDRESSING[form]
    assert names(body) == expected


def test_a_list_may_give_byte_ranges():
    listed = '<Initialization sourceURL="f" range="0-9"/><SegmentURL media="f" mediaRange="10-29"/>'
    (segment,) = version(mpd(group(f"<SegmentList>{listed}</SegmentList>"))).tracks[0].segments
    assert (segment.init.span, segment.resource.span) == ((0, 10), (10, 20))
    assert segment.resource.url == f"{BASE}f"


def test_the_tallest_ordinary_video_within_the_cap_is_taken():
    trick = '<EssentialProperty schemeIdUri="http://dashif.org/guidelines/trickmode"/>'
    sizes = [group(TEMPLATE, name=h, attributes=f'height="{h}"') for h in (360, 720)]
    body = mpd("".join(sizes) + group(trick + TEMPLATE, attributes='height="1080"'))
    assert [names(body, cap)[:3] for cap in (None, 500, 100)] == ["720", "360", "360"]


@pytest.mark.parametrize(("wish", "taken"), [(None, "de"), ("fra", "fr"), ("ja", "de")])
def test_the_main_audio_is_taken_unless_another_language_is_wanted(wish, taken):
    sounds = [
        group(f'<Role value="{role}"/>{TEMPLATE}', "audio", name, f'lang="{name}" bandwidth="{n}"')
        for name, role, n in (("fr", "dub", 9), ("de", "main", 1), ("en", "description", 9))
    ]
    assert names(mpd(group(TEMPLATE) + "".join(sounds)), None, wish, track=1)[:2] == taken


def test_a_clear_video_beside_a_protected_one_is_a_lesser_version():
    locked = group(f"<ContentProtection/>{TEMPLATE}", attributes='height="720"')
    found = version(mpd(locked + group(TEMPLATE, attributes='height="360"')))
    assert (found.height, found.is_lesser) == (360, True)


REFUSED = {
    "DRM": mpd(group(f'<ContentProtection schemeIdUri="urn:uuid:edef8ba9"/>{TEMPLATE}')),
    "LIVE_STREAM": mpd(group(TEMPLATE), attributes='type="dynamic"'),
    "LIMIT_EXCEEDED": mpd(group(timeline('<S d="1" r="9999999999"/>'))),
    "LIMIT_EXCEEDED by length": mpd(group(TEMPLATE), attributes='mediaPresentationDuration="P9Y"'),
    "INVALID_MEDIA": mpd(group(timeline('<S d="soon"/>'))),
    "INVALID_MEDIA when cut": mpd(group(TEMPLATE))[:-9],
    "INVALID_MEDIA when empty": mpd(),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_manifest_that_cannot_be_saved_says_why(case):
    with pytest.raises(PermanentError) as refusal:
        version(REFUSED[case])
    assert refusal.value.code == case.split()[0]


def test_a_manifest_is_told_from_a_page_that_quotes_one():
    assert is_mpd(b'\xef\xbb\xbf<?xml version="1.0"?>\n<!-- made by hand -->\n' + mpd())
    assert not is_mpd(b"<!doctype html><html><pre>" + mpd())


def test_an_outline_gives_the_length_and_the_whole_files():
    found = outline(ADDRESSING["one file"][0], f"{BASE}i.mpd")
    assert (found.duration_s, found.urls) == (5, {f"{BASE}all.mp4"})
