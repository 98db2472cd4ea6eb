"""Follows a folder: each check queues the job that brings the copy up to date."""

from app.core.file_names import name_from_url
from app.files.folders.request import GetRequest
from app.follows.check import Check
from app.follows.source import Findings, Sample
from app.jobs.lane import Match


def recognise(sample: Sample) -> Match:
    return Match.NO  # Only on request, since a mistaken guess could copy a whole site.


def read(check: Check) -> Findings:
    url = check.follow.url
    steps = check.request(GetRequest, urls=[url], recursive=True).steps(check.context.settings)
    return Findings(title=name_from_url(url.rstrip("/")), steps=steps)
