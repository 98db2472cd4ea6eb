"""Decides which bytes each connection of a download fetches.

One connection streams forward from the first missing byte, so an ordinary file costs a single
request. The others take pieces off the far end of what is left, until they meet it.
"""

from dataclasses import dataclass

from app.net.download.partial import Span, gaps

MIB = 1024 * 1024
MIN_PIECE = 256 * 1024
HUGE = 256 * MIB

_LARGE = 16 * MIB
_MEASURE_FOR_S = 0.1
_CPU_BOUND_BYTES_PER_S = 300 * MIB  # At this rate, more connections only compete for the CPU.


@dataclass(eq=False)
class ClaimedRange:
    position: int
    end: int | None  # Where the request ends; None is the end of the file.
    streaming: bool
    answered: bool = False

    def reserved(self, size: int) -> Span:
        """A stream owns only what it is about to read; the rest can still go to others."""
        end = size if self.end is None else self.end
        return self.position, min(end, self.position + MIN_PIECE) if self.streaming else end


def is_worth_splitting(missing: int, received: int, elapsed_s: float) -> bool:
    """Whether more connections would help, given what has come since the first answer."""
    if elapsed_s < _MEASURE_FOR_S:
        return _LARGE <= missing < HUGE  # A huge file loses nothing by waiting for the rate.
    rate = received / elapsed_s
    return rate < _CPU_BOUND_BYTES_PER_S and missing > min(rate / 2, _LARGE)


def next_claim(
    size: int, written: list[Span], claims: list[ClaimedRange], connections: int, largest_piece: int
) -> ClaimedRange | None:
    free = gaps([*written, *(claim.reserved(size) for claim in claims)], size)
    if not free:
        return None
    if not any(claim.streaming for claim in claims):
        start, end = free[0]
        return ClaimedRange(start, None if end == size else end, streaming=True)
    start, end = max(free, key=lambda gap: gap[1] - gap[0])
    if end - start < MIN_PIECE:
        return None
    missing = size - sum(stop - begin for begin, stop in written)
    # Pieces shrink with what is left, so that the connections finish together.
    piece = max(min(missing // connections, largest_piece), MIN_PIECE)
    return ClaimedRange(max(start, end - piece), end, streaming=False)


def room_ahead(
    claim: ClaimedRange, size: int, written: list[Span], claims: list[ClaimedRange]
) -> int:
    """How far a connection may read before it reaches bytes that are done or another's."""
    # A request that is still unanswered may be refused, and a stream once closed may be the last.
    others = (other for other in claims if other.answered and other is not claim)
    taken = [*written, *(other.reserved(size) for other in others)]
    ahead = [start for start, end in taken if end > claim.position] if claim.streaming else []
    return max(min([size if claim.end is None else claim.end, *ahead]) - claim.position, 0)
