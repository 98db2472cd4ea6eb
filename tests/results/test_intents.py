from app.results import intents


def test_every_attempts_entries_are_kept_past_a_line_that_was_cut_short(tmp_path):
    path = str(tmp_path / "parts" / "job.intent")
    assert intents.read(path) == {}
    intents.add(path, {"1-a-1": "xxh3:01"})
    with open(path, "a") as file:
        file.write('\n{"2-b-2": "xx')
    intents.add(path, {"3-c-3": None})
    assert intents.read(path) == {"1-a-1": "xxh3:01", "3-c-3": None}
