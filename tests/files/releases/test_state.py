import pytest

from app.files.releases import records
from app.files.releases.management import describe


@pytest.mark.parametrize("is_update", [False, True])
def test_a_release_whose_last_job_ends_while_it_is_read_never_seems_failed(
    any_home, server, is_update
):
    client = any_home.client()

    def submit(name):
        assets = [{"id": "a", "urls": [server.add(f"/{name}", name)]}]
        client.submit_release({"release_id": "r", "assets": assets}, any_home.out)

    def finish():
        while pending := client.jobs(status="pending"):
            assert any_home.work(pending[-1]).status == "COMPLETED"

    if is_update:
        submit("old.txt")
        finish()
    submit("new.txt")
    with client.store.db.read() as session:
        read_before = records.find_release(session, "r")
        finish()
        view = describe(session, read_before)
    assert (view.state, view.error) == ("installed", None)
