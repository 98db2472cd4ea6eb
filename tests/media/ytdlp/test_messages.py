import pytest

from app.media.ytdlp.messages import warnings_in


@pytest.mark.parametrize(
    ("warning", "codes"),
    [
        (
            "[BiliBili] Only preview format is available, you have to become a member",
            ["PREVIEW_ONLY"],
        ),
        ("[iq.com] This preview video is limited to 60 seconds", ["PREVIEW_ONLY"]),
        ("n challenge solving failed: Some (or all) formats may be missing.", ["VERSIONS_MISSING"]),
        ("[vimeo] 1: Failed to download MPD manifest: HTTP Error 503: Busy", ["VERSIONS_MISSING"]),
        (
            "Some tv client https formats have been skipped as they are missing a URL",
            ["VERSIONS_MISSING"],
        ),
        ("Failed to download m3u8 information: HTTP Error 404: Not Found", []),
        ("unable to extract preview image; please report this issue", []),
        ("Incomplete data received. Retrying (1/3)...", []),
        ("Falling back on generic information extractor", []),
    ],
)
def test_only_warnings_that_bear_on_the_result_are_passed_on(warning, codes):
    assert list(warnings_in([warning])) == codes
