import pytest

from app.core.patterns import Patterns


@pytest.mark.parametrize(
    ("patterns", "name", "matches"),
    [
        ({}, "anything", True),
        ({"include": "*.CSV"}, "2024/data.csv", True),
        ({"include": ["*.csv", "*.txt"]}, "data.csv.gz", False),
        ({"include": "*.csv", "exclude": "old/*"}, "Old/deep/data.csv", False),
        ({"include": "caf\u00e9*"}, "CAFE\u0301 talk", True),
        ({"include": "*a" * 100 + "b"}, "a" * 300, False),
    ],
)
def test_globs_ignore_case_cross_folders_and_exclude_wins(patterns, name, matches):
    assert Patterns(**patterns).matches(name) == matches
