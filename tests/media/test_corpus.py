import json
from dataclasses import replace

import pytest

from app.media.choices import Choices
from app.media.find.sites.x import X
from app.media.formats import ranked
from app.media.streams.hls import Master, parse_playlist
from tests.media.ffmpeg import probed


@pytest.fixture
def answers(corpus):
    expected = json.loads((corpus / "media" / "expected.json").read_text())

    def under(folder):
        return {
            name: ((corpus / "media" / name).read_bytes(), entry["expected"])
            for name, entry in expected["files"].items()
            if name.startswith(folder)
        }

    return expected["rules"]["base_url"], under


def test_real_playlists_give_their_expected_answers(answers):
    base_url, under = answers
    assert len(under("hls/")) >= 21
    for name, (body, expected) in under("hls/").items():
        playlist = parse_playlist(body, base_url)
        if isinstance(playlist, Master):
            best = playlist.ranked(Choices())[0]
            found = {
                "kind": "master",
                "variants": len(playlist.variants),
                "best_url": best.url,
                "audio_url": best.audio and best.audio.url,
            }
            assert best.height == (expected["resolution"] or [None])[-1], name
        else:
            segments = playlist.segments
            keys = {segment.resource.key and segment.resource.key.method for segment in segments}
            found = {
                "kind": "media",
                "segments": len(segments),
                "duration": round(playlist.duration_s, 3),
                "endlist": playlist.ended,
                "key_methods": sorted(key or "NONE" for key in keys) if any(keys) else [],
                "init_sections": len({replace(s.init, key=None) for s in segments if s.init}),
                "byte_ranges": sum(bool(segment.resource.span) for segment in segments),
                "discontinuities": segments[-1].period,
                "first_url": segments[0].resource.url,
            }
        assert found == {key: expected[key] for key in found}, name


def test_real_x_responses_give_each_post_its_own_video(answers):
    responses = answers[1]("x/")
    assert len(responses) >= 2
    for body, expected in responses.values():
        for post_id, wanted in expected["posts"].items():
            post = X().read(json.loads(body), post_id, "")
            assert post.account == wanted["account"]
            for video, answer in zip(post.videos, wanted["videos"], strict=True):
                assert ranked(video.sources, Choices())[0].url == answer["best_url"]
                assert [s.url for s in video.sources if s.protocol == "hls"] == [answer["hls_url"]]
                assert video.thumbnail == answer["thumbnail"]
                assert video.duration_s == answer["duration_ms"] / 1000


def test_a_real_retweet_leads_to_the_original_video(answers):
    body, expected = answers[1]("x/")["x/retweet_chinadaily.json"]
    (original,) = expected["posts"].values()
    post = X().read(json.loads(body), "1665951747842641921", "")
    assert ranked(post.videos[0].sources, Choices())[0].url == original["videos"][0]["best_url"]


def test_public_streams_and_files_come_out_whole(corpus, no_chromium, site, server, save):
    folder = corpus / "media" / "streams"
    samples = json.loads((folder / "expected.json").read_text())
    assert len(samples) >= 8
    for sample in samples:
        link = folder / sample["file"]
        site.files({p.name: p.read_bytes() for p in link.parent.iterdir()}, f"/{link.parent.name}")
        job = save(server.url(f"/{sample['file']}"))
        found = probed(job)
        expected = sample["frames"], sample["sound"], []
        assert (found.frames, bool(found.sound), job.warnings) == expected, link
