"""Settings, from the environment, then a named file, then `.env` in the home folder."""

import base64
import io
import logging
import os
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, urlencode, urlsplit

import platformdirs
from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
)

from app.core.errors import InputError
from app.core.textfiles import read_text
from app.core.units import parse_size
from app.core.urls import parse_http_url

log = logging.getLogger(__name__)

_TLS_OPTIONS = (
    "ssl_cert_reqs",
    "ssl_ca_certs",
    "ssl_certfile",
    "ssl_keyfile",
    "ssl_check_hostname",
)


def absolute(path: Path | str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _http_url(url: str) -> str:
    try:
        parse_http_url(url)
    except InputError as error:
        raise ValueError(error.message) from None
    return url


def _size(value: object) -> int:
    return parse_size(str(value))


def _sub_path(text: str) -> str:
    return f"/{text.strip('/')}".rstrip("/")


def _default_home() -> Path:
    return platformdirs.user_data_path("tugline")


AbsolutePath = Annotated[Path, AfterValidator(absolute)]
HttpUrl = Annotated[str, AfterValidator(_http_url)]
Size = Annotated[int, BeforeValidator(_size), Field(gt=0)]
Count = Annotated[int, Field(ge=1, le=1000)]
Duration = Annotated[float, Field(gt=0, le=1e9)]
Port = Annotated[int, Field(ge=0, le=65535)]


class Settings(BaseModel):
    """A field's variable is `TUGLINE_` and its name in capitals, unless it has an alias.

    `scripts/reference.py` copies the `#:` comments into the manual.
    """

    model_config = ConfigDict(
        frozen=True,
        alias_generator=lambda name: f"TUGLINE_{name.upper()}",
        validate_by_name=True,
        extra="ignore",
    )

    #: Holds the database, token and logs. By default, the user's data folder.
    home: AbsolutePath = Field(default_factory=_default_home)
    #: Results of jobs from the web. By default, `output` in the home folder.
    output_dir: AbsolutePath = Field(default_factory=lambda known: known["home"] / "output")
    #: Partial files. By default, `parts` in the home folder. On the results' file system, saving
    #: needs no copy.
    parts_dir: AbsolutePath = Field(default_factory=lambda known: known["home"] / "parts")
    #: `sqlite:///FILE` or `postgresql://…`. By default, `tugline.db` in the home folder.
    database_url: str = Field(
        default_factory=lambda known: f"sqlite:///{known['home'] / 'tugline.db'}", repr=False
    )
    #: `redis://…` or `rediss://…`, with no options but `db` and Celery's `ssl_` ones. By default,
    #: Tugline runs Redis or Valkey from PATH, or its own copy.
    broker_url: str | None = Field(None, repr=False)

    #: Attempts for each job.
    max_attempts: Count = 3
    #: Time between attempts.
    retry_delay_s: float = Field(30, ge=0, le=1e9)
    #: How long a worker may be silent before its job is rescued.
    lease_s: float = Field(15, ge=1, le=86400)
    #: How long a job may make no progress. An extraction gets six times this, and a video this plus
    #: its time for finding.
    stall_limit_s: Duration = 600
    #: Finished jobs that are older are pruned. By default, all are kept.
    retention_days: float | None = Field(None, gt=0, le=36500)
    #: Disk room that jobs leave free. By default, 1 GiB or 5%, whichever is less.
    min_free_bytes: Annotated[int, BeforeValidator(_size), Field(ge=0)] | None = None
    #: `text` or `json`.
    log_format: Literal["text", "json"] = "text"
    #: `debug`, `info`, `warning` or `error`.
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    #: Downloads at once, for each worker. An idle slot takes no memory.
    downloads_concurrency: Count = 8
    #: Extractions at once.
    extracts_concurrency: Count = 2
    #: Videos at once. Each may hold a Chromium.
    media_concurrency: Count = 2
    #: Fics at once.
    ao3_concurrency: Count = 1

    #: Comma-separated CIDRs that untrusted URLs may reach.
    allowed_networks: tuple[IPv4Network | IPv6Network, ...] = ()
    #: Download connections to one host, on each machine.
    host_connections: Count = 8
    #: Time to connect, and between bytes.
    http_timeout_s: Duration = 20

    #: A program, or `none`. By default, `7zz`, `7z`, `7za` or `7zzs` from PATH.
    seven_zip: str | None = None
    #: Largest unpacked size of one archive.
    max_extract_bytes: Size = 256 * 1024**3
    #: Most entries in one archive.
    max_extract_entries: int = Field(1_000_000, ge=1)

    #: A program. By default, the system's Chromium or Chrome, or else Playwright's.
    chromium: str | None = None
    #: Time until an idle browser is closed.
    browser_idle_s: Duration = 300
    #: Time to find a page's video.
    extraction_timeout_ms: int = Field(180_000, gt=0, alias="EXTRACTION_TIMEOUT_MS")

    #: Every AO3 link is fetched from here.
    ao3_base_url: HttpUrl = "https://archiveofourown.org"
    #: Time between requests to AO3.
    ao3_min_request_interval_ms: int = Field(20_000, ge=0, alias="AO3_MIN_REQUEST_INTERVAL_MS")
    #: Minutes until a waiting fic fails, if its queue finishes no job.
    pending_stuck_min: Duration = Field(1440, alias="PARSEQUEUE_PENDING_STUCK_MIN")
    #: Minutes until a running fic fails.
    processing_stuck_min: Duration = Field(90, alias="PARSEQUEUE_PROCESSING_STUCK_MIN")
    #: Minutes until a running series fails.
    series_processing_stuck_min: Duration = Field(
        120, alias="PARSEQUEUE_SERIES_PROCESSING_STUCK_MIN"
    )
    #: A cookies file with your AO3 login, for restricted works.
    ao3_cookies: AbsolutePath | None = None
    #: Lets the bot read messages, for link cards.
    discord_message_content: bool = False
    #: The bot's token.
    discord_token: str | None = Field(None, alias="DISCORD_TOKEN", repr=False)

    #: The web process's address.
    host: str = "127.0.0.1"
    #: Its port. 0 picks a free one.
    port: Port = 8470
    #: Its sub-path, such as `/tugline`.
    root_path: Annotated[str, BeforeValidator(_sub_path), Field(pattern=r"^(/[\w.~-]+)*$")] = ""
    #: If it is taken, Flower uses a free port.
    flower_port: Port = 5555
    #: Where the dashboard links to Flower, if not to that of `up`.
    flower_url: HttpUrl | None = None
    #: For the API, dashboard and Flower. By default, generated as `api-token` in the home folder.
    api_token: str | None = Field(None, pattern=r"^[!-~]+$", repr=False)
    #: Is told of each finished job and release.
    webhook_url: HttpUrl | None = Field(None, repr=False)
    #: Signs the webhook. By default, generated as `webhook-secret` in the reconciler's home folder.
    webhook_secret: str | None = Field(None, repr=False)
    #: Apprise URLs for notices, separated by spaces or commas.
    notify_urls: str | None = Field(None, repr=False)

    @field_validator("allowed_networks", mode="before")
    @classmethod
    def _networks(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return [ip_network(cidr, strict=False) for cidr in value.replace(",", " ").split()]

    @field_validator("log_format", "log_level", mode="before")
    @classmethod
    def _lower_case(cls, value: str) -> str:
        return value.lower()

    @field_validator("database_url")
    @classmethod
    def _database(cls, url: str) -> str:
        scheme, _, rest = url.partition("://")
        if scheme in ("postgres", "postgresql", "postgresql+psycopg"):
            return f"postgresql+psycopg://{rest}"
        if scheme == "sqlite" and rest.startswith("/") and rest not in ("/", "/:memory:"):
            return f"sqlite:///{absolute(rest[1:])}"
        raise ValueError("must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE")

    @field_validator("broker_url")
    @classmethod
    def _broker(cls, url: str | None) -> str | None:
        """In the one spelling that Celery, Kombu and redis-py all accept."""
        if url is None:
            return None
        if not url.startswith(("redis://", "rediss://")):
            raise ValueError("must start with redis:// or rediss://")
        _http_url(url.replace("redis", "http", 1))
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query))
        number = options.pop("db", parts.path.strip("/") or "0")
        if not re.fullmatch("[0-9]+", number):
            raise ValueError("must end with the number of a database, such as /0")
        allowed = _TLS_OPTIONS if parts.scheme == "rediss" else ()
        if unknown := options.keys() - allowed:
            raise ValueError(f"a {parts.scheme}:// address cannot have the option {min(unknown)}")
        if allowed:
            # By default Kombu would not verify the certificate, and Celery refuses to guess.
            check = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
            if check not in ("required", "optional", "none"):
                raise ValueError("ssl_cert_reqs must be required, optional or none")
            options["ssl_cert_reqs"] = check
        return parts._replace(path=f"/{number}", query=urlencode(options, safe="/")).geturl()

    @property
    def sqlite_file(self) -> Path | None:
        scheme, _, path = self.database_url.partition(":///")
        return Path(path) if scheme == "sqlite" else None

    def concurrency(self, queue: str) -> int:
        return int(getattr(self, f"{queue}_concurrency", 1))

    def to_environment(self) -> dict[str, str]:
        """The variables that give a child process these settings in any working directory."""
        values = self.model_dump(mode="json", by_alias=True)
        values["TUGLINE_ALLOWED_NETWORKS"] = ",".join(values["TUGLINE_ALLOWED_NETWORKS"])
        return {name: "" if value is None else str(value) for name, value in values.items()}

    def ensure_home(self) -> Path:
        """The home folder holds secrets, so only its owner may enter it."""
        try:
            self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
            found = self.home.stat()
            # A sticky folder such as /tmp belongs to everyone; the files' own modes protect them.
            if found.st_mode & 0o077 and not found.st_mode & 0o1000 and found.st_uid == os.getuid():
                self.home.chmod(0o700)
        except OSError as error:
            raise InputError(f"Cannot use {self.home} as TUGLINE_HOME: {error.strerror}") from None
        return self.home

    def token(self) -> str:
        """The API token: the setting, or one generated once and kept in the home folder."""
        return self.api_token or self._generated("api-token", secrets.token_urlsafe(32))

    def webhook_key(self) -> str:
        """The webhook's own secret, so that its receiver never needs the API token."""
        fresh = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        return self.webhook_secret or self._generated("webhook-secret", fresh)

    def cookie_key_file(self) -> Path:
        """Holds the key for cookies that were given as text. Backups leave it out."""
        self._generated("cookie-key", secrets.token_hex(32))
        return self.home / "cookie-key"

    def _generated(self, name: str, fresh: str) -> str:
        path = self.ensure_home() / name
        if not path.exists():
            draft = path.with_suffix(f".{secrets.token_hex(4)}")
            draft.touch(mode=0o600)
            draft.write_text(fresh)
            try:
                os.link(draft, path)
            except FileExistsError:
                pass  # Another process started at the same moment; its token stands.
            finally:
                draft.unlink()
        token = path.read_text("utf-8-sig", "replace").strip()
        if not token:
            raise InputError(f"{path} is empty; delete it to have a new one generated")
        return token


def load_settings(overrides: Mapping[str, Any] | None = None) -> Settings:
    """`overrides` are keyed by field name and beat all else. Their `env_file` names a file."""
    overrides = dict(overrides or {})
    found = _variables(overrides.pop("env_file", None), overrides.get("home"))
    for name in found:
        _warn_if_misspelt(name)
    values: dict[str, Any] = {}
    for name, field in Settings.model_fields.items():
        variable = str(field.alias)
        value = overrides.get(name, found.get(variable, "").strip() or None)
        if value is not None:
            values[variable] = value
    if unknown := set(overrides) - set(Settings.model_fields):
        near = get_close_matches(min(unknown), Settings.model_fields, 1)
        hint = f". Did you mean {near[0]}?" if near else ""
        raise InputError(f"Unknown setting: {', '.join(sorted(unknown))}{hint}")
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise InputError(f"The setting {first['loc'][0]} is not valid: {reason}") from None


@cache
def _warn_if_misspelt(name: str) -> None:
    """Only a warning, and only for a near miss: containers set variables of their own."""
    if name.upper().startswith("TUGLINE_"):
        aliases = [str(field.alias) for field in Settings.model_fields.values()]
        by_stem = {alias.removeprefix("TUGLINE_"): alias for alias in aliases}
        near = get_close_matches(name.upper().removeprefix("TUGLINE_"), by_stem, 1, 0.75)
        if near and name not in aliases:
            log.warning("There is no setting %s. Did you mean %s?", name, by_stem[near[0]])


def use_env_file(path: Path) -> None:
    """Put a file's settings into the environment, for this process and the ones it starts."""
    for name, value in _read_env_file(path).items():
        os.environ.setdefault(name, value)


def has_unused_env_file() -> bool:
    """Whether the current folder has a `.env` with settings that are not in effect.

    That file is never obeyed, since it may have come out of a downloaded archive.
    """
    with suppress(InputError, OSError):
        if Path(".env").is_file() and (unused := _read_env_file(Path(".env"))):
            found = _variables(None, None)
            differs = any(found.get(name, "") != value for name, value in unused.items())
            return differs and _home_of(found).resolve() != Path.cwd()
    return False


def _variables(env_file: Path | str | None, home: Path | str | None) -> dict[str, str]:
    found = {**(_read_env_file(Path(env_file)) if env_file else {}), **os.environ}
    in_home = (absolute(home) if home else _home_of(found)) / ".env"
    return _read_env_file(in_home) | found if os.path.isfile(in_home) else found


def _home_of(variables: Mapping[str, str]) -> Path:
    return absolute(variables.get("TUGLINE_HOME", "").strip() or _default_home())


def _read_env_file(path: Path) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(read_text(path, "settings file")))
    names = {field.alias for field in Settings.model_fields.values()}
    return {
        name: value
        for name, value in values.items()
        if value is not None and (name in names or name.upper().startswith("TUGLINE_"))
    }
