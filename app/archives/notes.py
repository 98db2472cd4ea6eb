"""What a user should know about a finished extraction: one warning for each kind of thing."""

_MOST_NAMED = 5

_WARNINGS = {
    "LINK_LEFT_OUT": "Links that may lead out of the folder were left out",
    "ENTRY_LEFT_OUT": "Entries were left out",
    "NESTED_LEFT_PACKED": "Inner archives were left packed",
    "END_UNCONFIRMED": "Nothing marks the end, so a cut there could not be noticed",
    "NOT_JOINED": "Files named like pieces hold no archive, and were kept as they are",
}


class Notes:
    def __init__(self) -> None:
        self._items: dict[str, list[str]] = {}

    def add(self, code: str, item: str) -> None:
        self._items.setdefault(code, []).append(item[:200])

    def absorb(self, other: "Notes") -> None:
        for code, items in other._items.items():
            self._items.setdefault(code, []).extend(items)

    def warnings(self) -> list[tuple[str, str]]:
        found = []
        for code, items in self._items.items():
            more = f" and {len(items) - _MOST_NAMED:,} more" if len(items) > _MOST_NAMED else ""
            message = f"{_WARNINGS[code]}: {', '.join(items[:_MOST_NAMED])}{more}"
            found.append((code, message.encode(errors="backslashreplace").decode()))
        return found
