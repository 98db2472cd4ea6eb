from app.media.browser.tokens import Load, with_tokens
from app.media.formats import Format


def load(url, text="", names=(), **headers):
    return Load(
        Format(url, "hls" if text else "direct", headers=headers),
        "0",
        text=text,
        names=frozenset(names),
    )


def test_only_what_the_player_added_to_this_streams_pieces_counts():
    master = load("https://a.test/1/m.m3u8", "\nv.m3u8\n", ["https://a.test/1/v.m3u8"])
    variant = load("https://a.test/1/v.m3u8?t=1", "\nhttps://cdn.test/1/0.ts?n=0\n")
    advert = load("https://cdn.test/2/v.m3u8", "\n0.ts\n")
    pieces = [
        load("https://cdn.test/1/0.ts?n=0&t=1&CMCD=br", key="k"),
        load("https://cdn.test/2/0.ts?advert=1"),
        load("https://stats.test/ping?visitor=7", secret="s"),
    ]
    source = with_tokens(master, [master, variant, advert], pieces)
    assert master.lists(variant)
    assert source.query == "t=1"
    assert source.headers_for("https://cdn.test/1/1.ts") == {"key": "k"}
    assert source.headers_for("https://stats.test/") == {}
