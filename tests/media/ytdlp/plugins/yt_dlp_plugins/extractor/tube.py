"""A real extractor for a site on loopback, whose API answers with what to return."""

from functools import partial

from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.utils import ExtractorError, OnDemandPagedList, parse_qs


class TubeIE(InfoExtractor):
    _VALID_URL = r"(?P<base>https?://127\.[\d.]+:\d+)/tube/(?P<id>[\w.]+)"
    _EMBED_REGEX = (r'<iframe[^>]+src="(?P<url>http://127[^"]+/tube/\w+)"',)

    def _real_extract(self, url):
        base, name = self._match_valid_url(url).group("base", "id")
        api = f"{base}/api/{name}"
        impersonate = name == "picky" or None
        info = self._download_json(api, name, impersonate=impersonate)
        if "warning" in info:
            self.report_warning(info.pop("warning"), name)
        if "debug" in info:
            self.write_debug(info.pop("debug"))
        if "on_request" in info:
            info["subtitles"] = self.extract_subtitles(info.pop("on_request"))
        if "list" in parse_qs(url) and self._yes_playlist("list", name):
            return self.url_result(f"{base}/tube/list")
        if "refusal" in info:
            raise ExtractorError(info["refusal"], expected=True)
        if "master" in info:
            info["formats"] = self._extract_m3u8_formats(info.pop("master"), name, "mp4")
        if "mpd" in info:
            info["formats"] = self._extract_mpd_formats(info.pop("mpd"), name)
        if "tiktok" in info:
            tiktok = self._downloader.get_info_extractor("TikTok")
            return tiktok._parse_aweme_video_web(info["tiktok"], url, "7")
        if "tabs" in info:
            tabs = (self._real_extract(f"{base}/tube/{tab}") for tab in info.pop("tabs"))
            return self.playlist_result(list(tabs), name)
        if "page_size" in info:
            info["entries"] = OnDemandPagedList(partial(self._page, api), info["page_size"])
        return {"id": name, "title": name.title(), **info}

    def _get_subtitles(self, offered):
        return offered

    def _page(self, api, number):
        """Like YouTube's, it takes a page that stays incomplete for the playlist's end."""
        for retry in self.RetryManager(fatal=False):
            if (links := self._download_json(f"{api}/{number}", None)) != "incomplete":
                return links
            retry.error = ExtractorError("Incomplete data received", expected=True)
        return []
