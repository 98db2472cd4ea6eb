from pathlib import Path

import pytest

from app.core.errors import InputError
from app.media.choices import Choices
from app.media.find.posts import Listed, Post, Video
from app.media.naming import Names
from app.media.request import MediaRequest

URL = "https://www.clips.test/watch/42"


def post(count=1, **facts):
    return Post([Video([])] * count, **facts)


@pytest.fixture
def path_of(home):
    def path_of(post, url, index, max_height, name=None):
        choices = Choices(max_height=max_height, name=name)
        number = f" {index + 1}" if len(post.videos) > 1 else ""
        stem = Names(post, url, Listed()).stem(home.client().store.db, Path(), choices, number)
        return Path(f"{stem}.mp4")

    return path_of


def test_a_file_is_named_by_account_title_and_post_id(path_of):
    named = post(id="99", title="Rain:  on\nglass?", account="@Night Owl")
    assert str(path_of(named, URL, 0, None)) == "night-owl/Rain on glass [99].mp4"


def test_several_videos_and_a_cap_each_get_a_name_of_their_own(path_of):
    assert path_of(post(2, id="9", title="A"), URL, 1, 720).name == "A [9] 2 max720p.mp4"


def test_two_pages_with_one_title_do_not_share_a_name(path_of):
    first, second = (path_of(post(title="A"), f"{URL}?v={n}", 0, None) for n in (1, 2))
    assert first != second
    assert str(first).startswith("clips.test/A [42-")


@pytest.mark.parametrize(
    "text", ["../../etc", "..", "/", "\0", "CON", "猫" * 400, "\ud800", ".a", "\u202e.a"]
)
@pytest.mark.parametrize("name", [None, "x{account}/{title}{id}{title}"])
def test_a_page_cannot_name_a_path_of_its_own(path_of, text, name):
    path = path_of(post(id=text, title=text, account=text), URL, 0, None, name)
    assert len(path.parts) == 2
    assert all(len(part.encode()) <= 255 and not part.startswith(".") for part in path.parts)
    assert path.suffix == ".mp4"


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("{site}/{date} - {title}.{ext}", "clips.test/2024-05-01 - AC DC {id}.mp4"),
        ("%(uploader)s\\%(id)s.%(ext)s", "Owl/9.mp4"),
        ("{playlist}/{index} - {id}", "9.mp4"),
        ("100% v1.2.mp4", "100% v1.2.mp4"),
    ],
)
def test_a_template_names_the_file(path_of, name, path):
    named = post(id="9", title="AC/DC {id}", account="Owl", date="2024-05-01")
    assert str(path_of(named, URL, 0, None, name)) == path


@pytest.mark.parametrize(
    "name",
    [
        "../{id}",
        "a/ ../b",
        "/tmp/a",
        "~/a",
        "C:\\a",
        ".env",
        "a/",
        "",
        "{tilte}",
        "{id.real}",
        "{id",
    ],
)
def test_a_template_that_leaves_the_folder_or_is_mistyped_is_refused(name):
    with pytest.raises(InputError, match="The name is not valid"):
        MediaRequest.of(urls=[URL], name=name)
