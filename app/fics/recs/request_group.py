"""One server's requests for one fic. Each member is told of the outcome once."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from app.fics.details import Fic
from app.fics.models import MemberRequest, Rec, Review
from app.fics.recs import editing, library, outbox, reviews
from app.fics.recs.editing import Member
from app.fics.recs.outbox import State, ToMember
from app.fics.recs.servers import lock_server, settings_of

BY_HAND = "You can enter it by hand: use /rec add again, with a title and any other details."
NOT_OPTED_IN = "It is restricted to logged-in AO3 users, and this server does not take such works"

# Each of these leaves a real fic behind the link, whose details a member may enter by hand.
_UNREADABLE = ("RESTRICTED", "LOGIN_EXPIRED", "ADULT_GATE", "UNKNOWN_LAYOUT")


class RequestGroup:
    def __init__(
        self,
        session: Session,
        server_id: int,
        requests: Iterable[MemberRequest],
        now: datetime,
        is_verdict: bool = False,
    ) -> None:
        lock_server(session, server_id)
        self._session = session
        self._server_id = server_id
        self._requests = list(requests)
        self._now = now
        self._is_verdict = is_verdict
        self._settings = settings_of(session, server_id)
        self._alerted: set[int] = set()

    def fetched(self, result: Fic) -> None:
        if not self._settings.takes(result):
            self.failed("RESTRICTED", NOT_OPTED_IN)
            return
        # A link to a chapter, or a shortened one, turns out to be a work only now.
        key = result.link.key
        for old_key in {request.key for request in self._requests} - {key}:
            if rec := self._find(old_key):
                library.index(self._session, library.rekey(self._session, rec, key))
        self.judged(result)

    def judged(self, fic: Fic, text: str = "") -> None:
        """List the fic, unless the ship rule sends it to the mods."""
        key = fic.link.key
        rec, review = self._find(key), reviews.find(self._session, self._server_id, key)
        if rec is None and all(request.refresh_only for request in self._requests):
            self.dropped(State.CLEARED, "The rec was removed meanwhile.")
            return
        tags = [tag for request in self._requests for tag in request.entry.tags or ()]
        if not review and (found := reviews.objections(self._session, self._server_id, fic, tags)):
            if dismissal := reviews.dismissal_of(self._session, self._requests[0], fic):
                self.dismissed(dismissal.reason)
                return
            review = reviews.begin(self._session, self._requests[0], fic, found)
        if review:
            review.fetched = fic if fic.title else review.fetched
            self.under_review(review)
            return
        rec = rec or library.create(self._session, self._server_id, fic, self._now)
        if fic.title:
            library.renew(self._session, rec, fic, self._now)
        self.listed(rec, text)

    def listed(self, rec: Rec, text: str) -> None:
        for request in self._requests:
            if not request.refresh_only:
                member = Member(self._server_id, request.user_id, request.user_name)
                editing.recommend(self._session, rec, member, request.entry)
        library.index(self._session, rec)
        state = State.SERIES_DONE if rec.fetched.type == "series" else State.DONE
        for request in self._requests:
            self._release(request, state, text, rec.id)

    def under_review(self, review: Review) -> None:
        for request in self._requests:
            request.job_id, request.review_id = None, review.id
            self._tell(request, State.NOTP, review.reason)

    def failed(self, code: str | None, message: str) -> None:
        for request in list(self._requests):
            rec = self._find(request.key)
            is_gone = rec and library.note_failure(self._session, rec, code)
            enterable = code in _UNREADABLE or (request.key.startswith("page:") and code)
            if rec and is_gone and request.refresh_only:
                marked = (
                    f"Rec {rec.id} is marked as {rec.unavailable}, and left out of /rec random."
                )
                self._release(request, State.ERROR, f"{message}. {marked}")
            elif request.refresh_only or not enterable:
                self._release(request, State.ERROR, f"{message}.")
            elif request.entry.manual.title:
                self._requests = [request]
                text = f"{message}, so it has the details that were entered by hand."
                self.judged(unread(request), text)
            else:
                self._release(request, State.ERROR, f"{message}. {BY_HAND}")

    def dismissed(self, reason: str) -> None:
        text = "A mod decided that it does not fit the ship rule"
        self.dropped(State.DISMISSED, f"{text}: {reason}" if reason else f"{text}.")

    def dropped(self, state: State, text: str) -> None:
        for request in self._requests:
            self._release(request, state, text)

    def _find(self, key: str) -> Rec | None:
        return library.find(self._session, self._server_id, key)

    def _release(
        self, request: MemberRequest, state: State, text: str, rec_id: int | None = None
    ) -> None:
        self._tell(request, state, text, rec_id)
        self._session.delete(request)
        self._session.flush()

    def _tell(
        self, request: MemberRequest, state: State, text: str, rec_id: int | None = None
    ) -> None:
        threshold = timedelta(milliseconds=self._settings.suppress_threshold_ms)
        was_slow = self._now - request.created_at > threshold
        worth_it = state is not State.CLEARED and (
            was_slow or self._is_verdict or state is State.ERROR
        )
        # A member who asked twice has both replies edited, and is alerted once.
        alert = worth_it and request.user_id not in self._alerted
        if alert:
            self._alerted.add(request.user_id)
        notice = ToMember.about(request, state, rec_id=rec_id, text=text, alert=alert)
        notice.recommends = not request.refresh_only
        outbox.post(self._session, notice)


def unread(request: MemberRequest) -> Fic:
    """A fic with only its link, for when it cannot be fetched."""
    return Fic.model_validate({"type": request.key.partition(":")[0], "url": request.url})
