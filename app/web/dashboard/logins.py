"""The side panel's saved logins."""

from typing import Annotated

from fastapi import APIRouter, Body

from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui/saved-logins")


@router.post("")
def save_login(
    client: TheClient, site: Annotated[str, Body()], cookies: Annotated[str, Body()]
) -> dict[str, str]:
    return {"message": f"Saved the login for {client.login(site, cookies_text=cookies).site}"}


@router.post("/{site}/remove")
def drop_login(client: TheClient, site: str) -> dict[str, str]:
    return {"message": f"Dropped the login for {client.logout(site).site}"}
