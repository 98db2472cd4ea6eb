"""The one way in: the CLI, the web, the bot and Python callers all use `Client`."""

from app.client.operating import Operating
from app.client.steering import JobSteering


class Client(JobSteering, Operating):
    """Safe to share between threads. Submitting returns at once; `wait` sees jobs through.

    Each module of this package has the methods for one subject.
    """
