"""What routes can ask for."""

from typing import Annotated, Any

from fastapi import Depends, Request

from app.client import Client
from app.web.credentials import Credentials
from app.web.feed import Feed


def _shared(name: str) -> Any:
    async def find(request: Request) -> Any:
        return getattr(request.app.state, name)

    return Depends(find)


TheClient = Annotated[Client, _shared("client")]
TheCredentials = Annotated[Credentials, _shared("credentials")]
TheFeed = Annotated[Feed, _shared("feed")]
