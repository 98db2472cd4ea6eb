"""The routes under /api/logins. No answer has a login's cookies."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from app.net.saved_logins import LoginView
from app.web.dependencies import TheClient
from app.web.errors import documented
from app.web.schemas import EXACTLY

router = APIRouter(prefix="/logins", responses=documented(401, 422, 503))

Site = Annotated[str, Path(description="A host name, such as x.com.")]


class LoginRequest(BaseModel):
    model_config = EXACTLY

    cookies: str = Field(description="The text of a Netscape cookies file.", repr=False)


class LoginsDocument(BaseModel):
    logins: list[LoginView]


@router.get("")
def list_logins(client: TheClient) -> LoginsDocument:
    return LoginsDocument(logins=client.logins())


@router.put("/{site}", responses=documented(413))
def login(client: TheClient, site: Site, body: LoginRequest) -> LoginsDocument:
    """Keep the site's own cookies, in place of any earlier login."""
    return LoginsDocument(logins=[client.login(site, cookies_text=body.cookies)])


@router.delete("/{site}", responses=documented(404))
def logout(client: TheClient, site: Site) -> LoginsDocument:
    return LoginsDocument(logins=[client.logout(site)])
