"""What a listing says of a folder, whichever format it has."""

from collections.abc import Mapping
from typing import NamedTuple


class ListingEntry(NamedTuple):
    link: str  # Percent-encoded, and relative to the listed folder. A folder's ends with a slash.
    size: int | None = None  # Only if it is exact.
    version: str | None = None  # Text that changes with the file, such as its date and size.
    is_exact: bool = False  # False if two changes within a minute can have one `version`.
    checksums: Mapping[str, str] | None = None


class Doubt(NamedTuple):
    """A reason to think that the entries are not all that the folder has."""

    code: str
    message: str
    is_failure: bool = False
