"""The side panel's saved logins and test notice."""

from typing import Annotated

from fastapi import APIRouter, Body

from app.web.dependencies import TheClient

router = APIRouter(prefix="/ui")


@router.post("/saved-logins")
def save_login(
    client: TheClient, site: Annotated[str, Body()], cookies: Annotated[str, Body()]
) -> dict[str, str]:
    return {"message": f"Saved the login for {client.login(site, cookies_text=cookies).site}"}


@router.post("/saved-logins/{site}/remove")
def drop_login(client: TheClient, site: str) -> dict[str, str]:
    return {"message": f"Dropped the login for {client.logout(site).site}"}


@router.post("/test-notice")
def send_test_notice(client: TheClient) -> dict[str, str]:
    failed = [f"URL {url.number}: {url.error}" for url in client.notices(test=True) if url.error]
    return {"message": "; ".join(failed) or "The test notice was sent"}
