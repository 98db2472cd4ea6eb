"""AO3 on loopback, and Discord members without Discord."""

from datetime import timedelta
from itertools import count, pairwise

from sqlalchemy import select

from app.fics.details import Manual, MemberInput
from app.fics.following import members as following
from app.fics.links import parse_link
from app.fics.models import Ao3State, Rec
from app.fics.recs import importing, member_requests, outbox, search, servers
from app.fics.recs.editing import Member
from app.fics.recs.member_requests import Reply
from app.follows.models import Follow
from app.jobs.models import Job
from tests.fics.pages import page, work_page

HTML = "text/html; charset=utf-8"
DELETED = 404, page("", "errors error-404")
LOGIN = "/users/login?restricted=true"


def cookies_file(session):
    """As a browser exports it, with other sites' cookies too."""
    return (
        f"#HttpOnly_archiveofourown.org\tFALSE\t/\tTRUE\t0\t_otwarchive_session\t{session}\n"
        ".bank.example\tTRUE\t/\tTRUE\t0\tpin\t1234\n"
    )


def days_pass(home, days):
    """For follows and stale recs, and for the fetches that they might reuse."""
    times = {
        Job: ["finished_at"],
        Follow: ["checked_at", "next_check_at", "news_at"],
        Ao3State: ["checked_at"],
        Rec: ["refresh_at"],
    }
    with home.client().store.db.write() as session:
        for model, names in times.items():
            for row in session.scalars(select(model)).all():
                for name in names:
                    if then := getattr(row, name):
                        setattr(row, name, then - timedelta(days))


class Ao3:
    def __init__(self, server, home):
        self.server = server
        home.env |= {"TUGLINE_AO3_BASE_URL": server.base, "AO3_MIN_REQUEST_INTERVAL_MS": "1"}

    def page(self, path, html, **options):
        self.server.add(path, html, HTML, **options)
        return f"https://archiveofourown.org{path}"

    def work(self, work_id, title="A Work", **details):
        return self.page(f"/works/{work_id}", work_page(title, work_id=work_id, **details))

    def answers(self, path, *answers):
        """Each is the arguments of `reply`; the last one repeats."""
        left = list(answers)
        self.server.route(path, lambda r: r.reply(*(left.pop(0) if left[1:] else left[0])))
        return f"https://archiveofourown.org{path}"

    def redirect(self, path, location):
        return self.answers(path, (302, b"", {"Location": location}))

    def locked(self, work_id, session="good", **details):
        """A restricted work, which only this session may read."""

        def answer(request):
            cookies = set(request.headers["Cookie"].split("; "))
            if f"_otwarchive_session={session}" not in cookies:
                guest = {"Set-Cookie": "_otwarchive_session=guest; Path=/"}
                return request.reply(302, b"", {"Location": LOGIN, **guest})
            if "user_credentials=1" not in cookies:
                return request.redirect("/lost_cookie")
            return request.serve(work_page(work_id=work_id, lock=True, **details), HTML)

        self.server.route(f"/works/{work_id}", answer)
        return f"https://archiveofourown.org/works/{work_id}"

    @property
    def targets(self):
        return [seen.target for seen in self.server.requests]

    @property
    def gaps(self):
        return [b - a for a, b in pairwise(sorted(seen.at for seen in self.server.requests))]


class Members:
    def __init__(self, home):
        self._home = home
        self._messages = count(1000)

    def submit(self, work):
        return self._home.client().transact(work)

    def write(self, work):
        with self._home.client().store.db.write() as session:
            return work(session)

    def add(self, url, user=1, server=1, note=None, tags=None, is_mod=False, **manual):
        member, reply = (
            Member(server, user, f"member{user}", is_mod),
            Reply(5, next(self._messages)),
        )
        entry = MemberInput(note=note, tags=tags, manual=Manual(**manual))
        return self.submit(lambda b: member_requests.add(b, member, reply, parse_link(url), entry))

    def refresh(self, rec_id, user=1):
        member, reply = Member(1, user, f"member{user}"), Reply(5, next(self._messages))
        return self.submit(lambda batch: member_requests.refresh(batch, member, reply, rec_id))

    def follow(self, url, user=1, server=1):
        member = Member(server, user, f"member{user}")
        self.submit(lambda batch: following.follow(batch, member, parse_link(url)))

    def configure(self, server=1, **columns):
        self.write(lambda session: servers.configure(session, server, **columns))

    def recs(self, query="", server=1, **filters):
        asked = search.Query(server_id=server, text=query, **filters)
        return self.write(lambda session: search.search(session, asked, 0, 100).recs)

    def bring(self, text, server=1):
        client, data = self._home.client(), text.encode() if isinstance(text, str) else text
        return importing.import_recs(client.store, client.transact, data, server)

    def notices(self):
        """Empty the outbox."""
        now, bodies = self._home.client().store.db.now(), []
        while due := self.write(lambda session: outbox.due(session, now)):
            with self._home.client().store.db.write() as session:
                for notice_id, _ in due:
                    bodies.append(outbox.take(session, notice_id, now).body)
                    outbox.delivered(session, notice_id)
        return bodies
