import io

import av

from app.media.mp4.containers import audio_stream, open_media, open_run
from app.media.mp4.parts import FetchedPart, Part
from tests.media.made_streams import clip, encoded


def test_audio_that_starts_late_in_a_transport_stream_is_found(tmp_path):
    path = tmp_path / "late.ts"
    with av.open(io.BytesIO(clip(seconds=12))) as source, av.open(str(path), "w") as output:
        streams = [output.add_stream_from_template(stream) for stream in source.streams]
        for packet in (p for p in source.demux() if p.size):
            if packet.stream.type == "video" or packet.pts * packet.time_base > 10:
                packet.stream = streams[packet.stream_index]
                output.mux(packet)
    with open_run(FetchedPart(Part.whole(path), path), iter(())) as (media, _):
        assert audio_stream(media) is not None


def test_tags_that_are_not_utf8_do_not_keep_a_file_from_opening(tmp_path):
    path = tmp_path / "old.avi"
    path.write_bytes(encoded("a.avi", video="mpeg4")["a.avi"].replace(b"Lavf", b"caf\xe9"))
    with open_media(path) as media:
        assert media.metadata["software"].startswith("caf\udce9")
