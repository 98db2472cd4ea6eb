"""What the engine knows of fic jobs."""

from sqlalchemy.orm import Session

from app.fics.details import Fic
from app.fics.recs import refreshing, stuck
from app.fics.recs.outcomes import job_finished
from app.fics.sites.ao3 import cooldown
from app.jobs.kind import Kind, Report
from app.jobs.models import Job
from app.jobs.store import JobStore
from app.jobs.views.documents import JobView


class FicKind(Kind):
    def results_exist(self, session: Session, job: Job) -> bool:
        return bool(job.result)

    def report(self, job: JobView) -> Report:
        return Report(details=describe(Fic(**job.result)))

    def on_finished(self, session: Session, job: Job) -> None:
        job_finished(session, job)

    def upkeep(self, store: JobStore) -> None:
        stuck.end_overdue(store)
        cooldown.end_if_idle(store.db)
        refreshing.queue_stale(store)


def describe(result: Fic) -> list[tuple[str, str]]:
    """Label and value rows, without empty ones. A value is remote text and may have many lines."""
    fic = result.flattened()
    works = (f"{n}. {work.title} ({work.words:,} words)" for n, work in fic.numbered_works)
    rows = {
        "Title": fic.title,
        "By": ", ".join(fic.authors),
        "Link": fic.url,
        "Site": fic.site,
        "Rating": fic.rating,
        "Warnings": ", ".join(fic.warnings),
        "Categories": ", ".join(fic.categories),
        "Fandoms": ", ".join(fic.fandoms),
        "Relationships": ", ".join(fic.relationships),
        # A long series has hundreds of these; `--json` lists them by work.
        "Characters": None if fic.works else ", ".join(fic.characters),
        "Tags": None if fic.works else ", ".join(fic.freeforms),
        "Language": fic.language,
        "Length": fic.length,
        "Published": fic.published,
        "Updated": fic.updated if fic.updated != fic.published else None,
        "Stats": fic.popularity,
        "Series": "\n".join(fic.places_in_series),
        "Works": "\n".join(works),
        "Summary": fic.summary,
    }
    return [(label, value) for label, value in rows.items() if value]
