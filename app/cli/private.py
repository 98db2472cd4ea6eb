"""The hidden command behind a Python program's own workers."""

from typer import Context

from app.core.settings import load_settings
from app.runtime.private_main import serve_command


def private_runtime(context: Context) -> None:
    serve_command(load_settings(), context.obj)
