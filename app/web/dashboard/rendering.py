"""The templates, and the words they use for numbers."""

import math
import operator
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from app.core.units import counted, format_duration, format_size
from app.fics.details import Fic
from app.jobs.kind import Kind
from app.jobs.lane import load
from app.jobs.views.documents import JobView
from app.lanes import REGISTRY
from app.web.api.submission import link_requests
from app.web.dashboard.cards import GroupCard, file_link


def _amount(work: JobView | GroupCard) -> str:
    """Such as `3.0 MiB of 9.0 MiB`."""
    done, total = work.bytes_done, work.bytes_total
    return (
        _unbroken(format_size(done) + (f" of {format_size(total)}" if total else ""))
        if done
        else ""
    )


def _rate(work: JobView | GroupCard) -> str:
    """Such as `1.5 MiB/s · 4 s left`."""
    done, total, speed = work.bytes_done, work.bytes_total, work.bytes_per_second
    if not speed:
        return ""
    facts = [f"{format_size(speed)}/s"]
    # A group ends with its slowest part, which its summed speed does not tell.
    if total and total > done and isinstance(work, JobView):
        facts.append(f"{format_duration(math.ceil((total - done) / speed))} left")
    return " · ".join(map(_unbroken, facts))


def _unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def without_flags(message: str) -> str:
    """Stored messages may end in advice for the command line, where the page has a button."""
    return re.sub(r"[;.] [^;.]*(?<= )--[a-z][^;.]*\.?$", "", message)


def _rules(job: JobView) -> type[Kind]:
    rules: type[Kind] = load(REGISTRY.kinds[job.kind].rules)
    return rules


def _plays_as(link: str, job: JobView, medium: str) -> bool:
    return _rules(job).playable.get(PurePosixPath(link).suffix, "").startswith(medium)


def _web_link(url: str) -> str | None:
    """Escaping does not disarm `javascript:`."""
    return url if url.lower().startswith(("http://", "https://")) else None


_environment = Environment(
    loader=PackageLoader("app.web.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals.update(file_link=file_link, registry=REGISTRY, link_lanes=link_requests)
_environment.tests.update(holding=operator.contains, playing=_plays_as)
_environment.filters.update(
    amount=_amount,
    counted=counted,
    fic=lambda result: Fic(**result).flattened(),
    host=lambda url: urlsplit(url or "").hostname or "",
    segment=lambda text: quote(text, safe=""),
    size=format_size,
    suffix=lambda link: PurePosixPath(link).suffix,
    amendable=lambda job: _rules(job).amendable,
    rate=_rate,
    plain=without_flags,
    duration=format_duration,
    web_link=_web_link,
)


def render(template: str | list[str | Template], **values: Any) -> str:
    """Of several templates, the first that exists is used."""
    # Remote text may hold a lone surrogate, which UTF-8 cannot carry.
    text = _environment.get_or_select_template(template).render(values)
    return text.encode(errors="replace").decode()


class Row(NamedTuple):
    """One child of the page's board."""

    id: str
    template: str | list[str | Template]
    values: Mapping[str, Any] = {}


def html(template: str, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(template, **values))
