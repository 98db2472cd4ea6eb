from datetime import UTC, datetime, timedelta

import pytest

from app.follows.identity import identify, marks_of, stored
from app.follows.models import SeenItem
from app.follows.source import Item

NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)
SEEN = {"guid": "g", "title": "Rain", "date": NOON, "address": "a/rain.mp3?t=1", "length": "9"}
MOVED = {"guid": "h", "address": "b/77.mp3"}
TOMORROW = NOON + timedelta(days=1)


def item(**changes):
    fields = SEEN | changes
    path = fields["address"].partition("?")[0]
    marks = marks_of(**fields, path=path, name=path.rpartition("/")[2])
    return Item(fields["guid"] or "", None, list, fields["address"], fields["date"], marks=marks)


def row(seen, key="row"):
    return SeenItem(key=key, marks=seen.marks, published=seen.published)


OTHER = item(guid="o", title="Other", date=NOON - timedelta(days=9), address="a/other.mp3")


@pytest.mark.parametrize(
    ("changes", "is_same_alone", "is_same_among_others"),
    [
        ({"address": "a/rain.mp3?t=2"}, True, True),
        ({"guid": "h"}, True, True),
        ({"title": "Rain, corrected", "address": "b/77.mp3"}, True, True),
        ({"title": "Rain, corrected", "guid": "h"}, True, True),
        ({"title": "Rain, corrected", "date": TOMORROW}, True, True),
        (MOVED, True, True),
        (MOVED | {"date": NOON + timedelta(hours=8)}, False, True),
        ({"date": TOMORROW, "address": "a/rain.mp3?t=2"}, False, True),
        (MOVED | {"date": TOMORROW}, False, False),
        ({"date": TOMORROW, "address": "a/tuesday.mp3"}, False, False),
        ({"date": TOMORROW, "guid": "h"}, False, False),
        ({"date": TOMORROW, "title": "Sun", "length": "8"}, False, False),
    ],
)
def test_two_fields_must_agree(changes, is_same_alone, is_same_among_others):
    rows = [row(item()), row(OTHER, "other")]
    assert bool(identify([item(**changes)], rows)[0]) == is_same_alone
    assert bool(identify([item(**changes), OTHER], rows)[0]) == is_same_among_others


def test_a_row_goes_to_the_item_that_agrees_with_it_most():
    known = row(item())
    assert identify([item(**MOVED), item()], [known]) == [None, known]


def test_a_row_from_before_there_were_marks_is_known_by_its_guid_or_address():
    known = SeenItem(key=stored("g"), alias=stored(SEEN["address"]))
    found = [identify([each], [known]) for each in (item(guid="h"), item(address="b"), OTHER)]
    assert found == [[known], [known], [None]]
