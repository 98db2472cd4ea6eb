"""Celery's settings. Celery only carries execution; SQL holds status and does the recovery."""

import os

from kombu import Queue

from app.core.settings import load_settings
from app.lanes import REGISTRY
from app.runtime.discovery import broker_url as _find_broker
from app.runtime.private import PRIVATE_VARIABLE

_settings = load_settings()

broker_url = _find_broker(_settings) or "redis://localhost:6379/0"
# Only chords use the backend, to count their finished parts.
result_backend = f"tasks.backend:ChordBackend+{broker_url}"

task_queues = [Queue(name, routing_key=name) for name in REGISTRY.queues]
task_default_queue = "downloads"
task_routes = {f"tugline.{kind.name}": {"queue": kind.queue} for kind in REGISTRY.kinds.values()}

# Per worker and per task, so every AO3 request passes a gate in SQL as well.
_intervals_s = {queue.name: queue.interval_s(_settings) for queue in REGISTRY.queues.values()}
_rates = {queue: 1 / seconds if seconds else None for queue, seconds in _intervals_s.items()}
task_annotations = {task: {"rate_limit": _rates[to["queue"]]} for task, to in task_routes.items()}
ao3_rate_limit = _rates["ao3"]

# Leases rescue lost work. Late acknowledgement would redeliver long tasks while they still run,
# and crashes an idle worker when Redis restarts.
task_acks_late = False
task_reject_on_worker_lost = False

# A worker takes a message only for a free slot; otherwise rate-limited tasks start in bursts.
worker_prefetch_multiplier = 1
worker_disable_prefetch = True

task_ignore_result = True
result_chord_expires = 30 * 86400  # An expired counter silently drops the callback.

# A failed publish is harmless, so fail fast instead of blocking whoever submits.
task_publish_retry = False
broker_connection_timeout = 1
redis_socket_timeout = 1
redis_socket_connect_timeout = 1
result_backend_transport_options = {"retry_policy": {"max_retries": 0}}
broker_transport_options = {
    "socket_timeout": 2,
    "socket_connect_timeout": 1,
    "max_retries": 0,
    "ack_emulation": False,  # Two round trips a task, to restore what the reconciler resends.
    "visibility_timeout": 86400,
    # How long one BRPOP blocks. A stopping worker waits for it, and an idle one wakes after it.
    "polling_interval": 0.1 if PRIVATE_VARIABLE in os.environ else 1,
}
broker_connection_retry_on_startup = True
broker_connection_max_retries = None

worker_send_task_events = PRIVATE_VARIABLE not in os.environ  # For Flower.
worker_proc_alive_timeout = 60
worker_cancel_long_running_tasks_on_connection_loss = True  # Moot with early acks; ends a warning.
worker_redirect_stdouts = False
