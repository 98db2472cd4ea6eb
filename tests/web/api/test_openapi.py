import json
import sys
from unittest.mock import Mock

from app.core.errors import PermanentError
from app.fics.demo import DEMO_LINK, demo_pages
from app.net.http.address import AddressRule
from tests.support.samples import SplitArchive
from tests.web.serving import TOKEN, manifest

# Some ids are real, so that answers other than 404 are checked too.
_CONFIG = """
[[operations]]
include-path-regex = "^/api/jobs/"
parameters = {{ "path.id" = {{ dictionary = "jobs", probability = 0.7 }} }}

[[operations]]
include-path-regex = "^/api/releases/"
parameters = {{ "path.id" = {{ dictionary = "releases", probability = 0.7 }} }}

[[operations]]
include-path-regex = "^/api/follows/"
parameters = {{ "path.id" = {{ dictionary = "follows", probability = 0.7 }} }}

[dictionaries]
follows = {{ values = ["{follow}"] }}
jobs = {{ values = {jobs} }}
releases = {{ values = ["r"] }}
"""


def test_schemathesis_finds_no_server_error_or_mismatch(web, home, server, monkeypatch):
    """Nothing runs the jobs that it submits, and no host that it makes up is looked up."""
    for path, (content_type, body) in demo_pages().items():
        server.add(path, body, content_type)
    web.api.post("/api/releases", json=manifest("r", a=SplitArchive(server).urls))
    web.submit("downloads", server.url("/missing.bin"))
    web.submit("fics", DEMO_LINK)
    jobs = [job.id for job in home.finish(home.client().jobs()[::-1])]
    follow = home.client().follow(server.url("/feed"), trusted=False).id
    config = _CONFIG.format(jobs=json.dumps(jobs), follow=follow)
    (home.cwd / "schemathesis.toml").write_text(config)
    refusal = PermanentError("ADDRESS_REFUSED", "The test allows no address")
    monkeypatch.setattr(AddressRule, "resolve", Mock(side_effect=refusal))

    run = home.execute(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{web.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {TOKEN}", "--checks", "all"),
            # No schema can say which URLs, checksums and encodings are valid.
            *("--exclude-checks", "positive_data_acceptance"),
            # The stream never ends, and without workers the service is rightly unhealthy.
            *("--exclude-path", "/api/events", "--exclude-path", "/healthz"),
            *("--phases", "coverage,fuzzing", "--max-examples", "15", "--seed", "1"),
            *("--suppress-health-check", "all", "--generation-database", "none"),
            *("--request-timeout", "60"),
        ]
    ).wait(170)
    assert run.returncode == 0, run.stdout + run.stderr
    assert len(home.client().jobs()) > len(jobs)
