"""What a manifest's name for a codec tells."""

import re

_AUDIO_CODEC = re.compile(r"mp4a|[ae]c-[34]|opus|flac|mp3|alac|vorbis|dts|mh[am]|iamf|mlpa", re.I)
_RARE = re.compile(r"ac-4|dts|mh[am]|iamf|mlpa|dvh|dva|dav1|vv[ci]1|evc1|lvc1", re.I)


def is_audio(codec: str) -> bool:
    return bool(_AUDIO_CODEC.match(codec))


def is_common(codec: str) -> bool:
    """Whether most players have it. Streams offer the others beside one that they do."""
    return not _RARE.match(codec)
