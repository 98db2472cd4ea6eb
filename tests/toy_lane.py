"""A whole lane, known to nothing but the registry. Run this file in place of `tugline`."""

from functools import partial
from pathlib import Path

import tugline
from app.jobs.batch import dedupe_key
from app.jobs.kind import Kind, Report
from app.jobs.lane import KindEntry, Lane, Match, QueueEntry
from app.jobs.outcome import Outcome
from app.jobs.request import LinksRequest, SavingRequest
from app.lanes import REGISTRY

TOYS = Lane(
    "toys",
    queues=(QueueEntry("playroom", "Play room"),),
    kinds=(KindEntry("toy", "playroom", f"{__name__}:run", f"{__name__}:ToyKind"),),
    requests={"toys": f"{__name__}:ToyRequest"},
    matcher=f"{__name__}:match",
)


class ToyRequest(SavingRequest, LinksRequest):
    """Write each link into a file."""

    def steps(self, settings):
        return [partial(self._add, url) for url in self.urls]

    def _add(self, url, batch):
        key, name = dedupe_key("toy", url), url.rpartition("/")[2]
        return [batch.add("toy", key, name=name, url=url, target_directory=self.target())]


class ToyKind(Kind):
    def report(self, job):
        return Report([job.output], details=[("Colour", job.result["colour"])])


def match(url, settings):
    return Match.CERTAIN if "toys.test" in url else Match.NO


def run(context):
    while context.job.name == "endless":
        context.note("Spinning")
        context.sleep(0.05)
    output = Path(context.job.target_directory, context.job.name)
    output.parent.mkdir(exist_ok=True)
    output.write_text(context.job.url)
    return Outcome(output, {"colour": "red"})


if __name__ == "__main__":
    REGISTRY.register(TOYS)
    tugline.main()
