"""Loads FFmpeg, yt-dlp and Playwright when a job first needs them. Many need only one."""

import gc
from functools import cache
from pkgutil import resolve_name
from typing import Any


@cache
def load(path: str) -> Any:
    """Import `module` or `module:attribute`. The collector is paused, as it would find nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return resolve_name(path)
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
