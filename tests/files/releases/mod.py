"""A release on a loopback server, and the ways in which a user deals with it."""

import hashlib

from app.jobs.running.runner import run_job
from tests.support.samples import tree, zipped


class Mod:
    def __init__(self, home, server):
        self.home, self.server = home, server
        self.root = home.out / "mod"
        self._urls = {}

    @property
    def client(self):
        return self.home.client()

    @property
    def store(self):
        return self.client.store

    def url(self, content, name="m.zip"):
        """The same for the same content. A dict is served as a zip."""
        folder = hashlib.md5(repr(content).encode()).hexdigest()[:8]
        if (path := f"/{folder}/{name}") not in self._urls:
            body = zipped(content) if isinstance(content, dict) else content
            self._urls[path] = self.server.add(path, body)
        return self._urls[path]

    def asset(self, id_, content, name="m.zip", **keys):
        return {"id": id_, "urls": [self.url(content, name)], **keys}

    def submit(self, *assets, links=(), out=None, **options):
        manifest = {"releaseId": "mod", "assets": list(assets), "symbolicLinks": list(links)}
        self.server.requests.clear()
        return self.client.submit_release(manifest, out or self.home.out, **options)

    def install(self, *assets, **options):
        return self.finish(self.submit(*assets, **options))

    def repair(self, **options):
        self.server.requests.clear()
        return self.finish(self.client.repair("mod", **options))

    def finish(self, jobs):
        """Run the jobs and their children. Return them all."""
        ids = [job.id for job in jobs]
        for job_id in ids:
            while run_job(self.store, job_id) == "PENDING":
                pass
            ids += [child for child in self.client.job(job_id).children if child not in ids]
        return [self.client.job(job_id) for job_id in ids]

    def files(self):
        return {path: content.decode() for path, content in tree(self.root).items()}

    def fetched(self):
        return sorted({self.server.url(seen.path) for seen in self.server.requests if seen.sent})

    def record(self):
        [found] = self.client.releases()
        return found

    def differences(self):
        return {found.path: found.problem for found in self.client.verify("mod").differences}

    def leftovers(self):
        """In the parts folder, and beside the release."""
        found = [*(self.home.path / "parts").glob("*"), *self.home.out.iterdir()]
        return [path for path in found if path != self.root and path.name != "previous"]


def errors(jobs):
    return [job.error.code for job in jobs if job.error]


def warnings(jobs):
    return {warning.code: warning.message for job in jobs for warning in job.warnings}
