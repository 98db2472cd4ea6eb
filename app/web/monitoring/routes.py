"""The routes that need no token, and so tell nothing of any job."""

import anyio
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from app.client import Client
from app.core.errors import TuglineError
from app.web.dependencies import TheClient, TheMetrics
from app.web.errors import documented
from app.web.schemas import HealthDocument

router = APIRouter(responses=documented(503))

_PATIENCE_S = 8


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def check_health(client: TheClient) -> HealthDocument:
    """Fails when the database, the broker or a queue's worker is gone, or writing fails."""
    try:
        with anyio.fail_after(_PATIENCE_S):
            return await anyio.to_thread.run_sync(_examine, client, abandon_on_cancel=True)
    except TimeoutError:
        raise TuglineError("DATABASE_UNAVAILABLE", "The database does not answer") from None


def _examine(client: Client) -> HealthDocument:
    status = client.status(probe=True)
    problems = [
        *(["The broker does not answer."] if status.broker != "up" else []),
        *(f"No worker serves the {q.name} queue." for q in status.queues if not q.workers),
        # The reason may name a path, and anyone may ask.
        *(["Nothing can be written."] if status.unwritable else []),
    ]
    if problems:
        raise TuglineError("UNHEALTHY", " ".join(problems))
    return HealthDocument(status="ok", warnings=status.warnings)


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(metrics: TheMetrics) -> Response:
    """In Prometheus' text format."""
    return Response(metrics.render(), media_type="text/plain; version=0.0.4")
