from sqlalchemy import bindparam, select

from app.core.bulk import among
from app.jobs.models import Job
from app.results.models import SavedSource
from tests.support.engine import urls


def test_among_takes_more_values_than_a_statement_has_parameters(any_home):
    client = any_home.client()
    first, _, last = client.submit_downloads(urls("a", 3))
    wanted = [first.id, *map(str, range(70_000)), last.id]
    ids = select(Job.id).order_by(Job.seq)
    with client.store.db.read() as session:
        assert session.scalars(ids.where(among(Job.id, wanted))).all() == [first.id, last.id]
        assert session.scalars(ids.where(among(Job.id, []))).all() == []
        assert session.scalars(ids.where(among(Job.seq, [3, 2**40]))).all() == [last.id]
        later = ids.where(among(Job.id, bindparam("jobs")))
        assert session.scalars(later, {"jobs": [last.id]}).all() == [last.id]


def test_among_matches_text_as_its_column_stores_it(any_home):
    folders = ['/a "b", \\c', "/{x}", "/NULL", "/né/🙂", "/latin-\udce9", "/1", "/tab\t"]
    with any_home.client().store.db.write() as session:
        session.add_all(SavedSource(key="k", folder=f, details={}, file_count=0) for f in folders)
        for folder in folders:
            found = select(SavedSource.folder).where(among(SavedSource.folder, [folder, "/other"]))
            assert session.scalars(found).all() == [folder]
