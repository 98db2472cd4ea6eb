"""How reading an archive goes wrong. `unpack` turns these into errors that name the archive."""

# Under a wrong key, LZMA fails long before it has given this many bytes.
PROOF_OF_PASSWORD = 256 * 1024


class Damaged(Exception):
    """A checksum is wrong, or bytes are missing. No other engine is asked."""


class Malformed(Damaged):
    """Not what this reader expects: damage, or a writer's quirk that the next engine may know."""


class Truncated(Damaged):
    def __init__(self) -> None:
        super().__init__("it ends too early")


class TrailingData(Damaged):
    def __init__(self) -> None:
        super().__init__("a compressed stream is followed by something else")


class VolumeMissing(Exception):
    def __init__(self, position: int | None = None) -> None:
        self.position = position  # From 1; None for the one after the last given.


class BadPassword(Exception):
    """`certain` is False where the format cannot tell a wrong password from damage."""

    def __init__(self, certain: bool = True) -> None:
        self.certain = certain


class Declined(Exception):
    """This engine leaves the archive to the next. The text says what the archive needs."""
