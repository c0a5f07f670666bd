"""What an operator can set, read from the environment and `.env`, and checked."""

import difflib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from dotenv.parser import parse_stream
from pydantic import AnyUrl, Field, HttpUrl, RedisDsn, UrlConstraints, field_validator
from pydantic import ValidationError as PydanticError
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.telegram import proxies
from pools.draws import quicknet

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
# Each language is named in that language. All but English have a folder in `bot/words/locale`.
LANGUAGES = {
    "en": "English",
    "ru": "Русский",
    "uk": "Українська",
    "es": "Español",
    "pt-br": "Português",
    "de": "Deutsch",
    "fa": "فارسی",
    "id": "Indonesia",
}
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
# A host as people copy it from a browser: its name, perhaps with a scheme, a port or a last slash.
HOST = re.compile(r"(?:https?://)?(\*|(?:\*?\.)?[a-z0-9][a-z0-9.-]*|\[[0-9a-f:.]+\])(?::\d+)?/?")
MAIL_SCHEMES = ["smtp", "smtps", "smtp+starttls"]
# The values of `ssl_cert_reqs` that Celery knows. It checks no certificate after any other.
CERTIFICATE_CHECKS = ("required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE")
# A name this much like a setting's has a typing mistake or two. Other programs' names differ more.
LIKENESS = 0.88
# Fewer programs share the file, so there a dropped word is caught too, as in TELEGRAM_TOKEN.
LIKENESS_IN_FILE = 0.85


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        extra="ignore",
        str_strip_whitespace=True,
    )

    dibs_data_dir: Path = Path("data")
    dibs_debug: bool = False
    dibs_log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    dibs_language: str = "en"
    dibs_owner: str = Field(
        "",
        pattern=r"^(|[1-9][0-9]{0,17}|(@|(https?://)?t\.me/)?[A-Za-z][A-Za-z0-9_]{3,31})$",
        description="your @username in Telegram, or your account's id",
    )
    dibs_keep_messages_days: int = Field(90, ge=1, le=36_500)
    dibs_api_rate: int = Field(600, ge=1, description="requests a minute for each API key")
    dibs_proxies: int | None = Field(None, ge=0, description="proxies in front of the server")
    dibs_allowed_hosts: str = ""
    dibs_public_rate: int = Field(300, ge=1, description="requests a minute for each address")
    dibs_require_2fa: bool = False
    dibs_pgbouncer: bool = False
    dibs_beacon_url: str = ",".join(quicknet.RELAYS)
    dibs_beacon_key: str = quicknet.PUBLIC_KEY
    dibs_draw_delay: float = Field(60, ge=0, le=7 * 24 * 3600)
    dibs_private_endpoints: bool = False
    dibs_forward_url: HttpUrl | None = None
    dibs_forward_secret: str | None = Field(
        None, pattern=r"^[A-Za-z0-9_-]{1,256}$", description="at most 256 of A-Z, a-z, 0-9, _ and -"
    )
    dibs_forward_commands: str = Field(
        "",
        pattern=r"^[,\s]*(/?[A-Za-z0-9_]{1,32}([,\s]+|$))*$",
        description="commands with commas between them, such as help,cancel",
    )
    dibs_backup_dir: Path | None = None
    dibs_backup_hours: float = Field(24, ge=0.25, le=366 * 24)
    dibs_backup_keep: int = Field(7, ge=1)
    dibs_backup_database_url: str | None = Field(
        None, pattern=r"^postgres(ql)?://", description="an address that starts with postgres://"
    )
    database_url: str | None = None
    celery_broker_url: RedisDsn | None = None
    secret_key: str | None = None
    secret_key_fallbacks: str = ""
    # It may be another program's, so only a command that listens reads it as a number.
    port: str = "8000"
    public_url: HttpUrl | None = None
    time_zone: ZoneInfo = ZoneInfo("UTC")
    email_url: Annotated[AnyUrl, UrlConstraints(allowed_schemes=MAIL_SCHEMES)] | None = None
    alert_email: str | None = Field(
        None, pattern=r"^[^@\s]+@[^@\s]+$", description="one email address"
    )
    dibs_alert_chat: str | None = Field(
        None,
        pattern=r"^(-?[1-9][0-9]{0,17}|@[A-Za-z][A-Za-z0-9_]{3,31})$",
        description="a chat's id, such as -1001234567890, or a public group's or channel's @name",
    )
    telegram_bot_token: str | None = Field(
        None,
        pattern=r"^[0-9]{1,16}:[A-Za-z0-9_-]+$",
        description="as @BotFather gives it: digits, a colon, then letters, digits, _ and -",
    )
    telegram_webhook_secret: str | None = Field(
        None, pattern=r"^[A-Za-z0-9_-]{1,256}$", description="at most 256 of A-Z, a-z, 0-9, _ and -"
    )
    telegram_api_url: HttpUrl = HttpUrl("https://api.telegram.org")
    telegram_proxy_url: str | None = None
    telegram_send_rate: float = Field(30, gt=0, allow_inf_nan=False)
    telegram_read_timeout: float = Field(60, gt=0, le=3600)

    @field_validator("time_zone", mode="wrap")
    @classmethod
    def is_a_zone(cls, name: object, parse: Callable[[object], ZoneInfo]) -> ZoneInfo:
        try:
            return parse(name)
        except (PydanticError, OSError):
            # Pydantic would quote the value, and lets a folder of zones such as Europe crash.
            raise ValueError("it must be a zone such as Europe/Berlin") from None

    @field_validator("dibs_language")
    @classmethod
    def is_a_language(cls, code: str) -> str:
        if (code := code.lower().replace("_", "-")) not in LANGUAGES:
            raise ValueError(f"it must be one of {', '.join(LANGUAGES)}")
        return code

    @field_validator("dibs_allowed_hosts")
    @classmethod
    def are_hosts(cls, typed: str) -> str:
        found = [HOST.fullmatch(word) for word in typed.lower().replace(",", " ").split()]
        if not all(found):
            raise ValueError(
                "it must be names or addresses, such as web,192.168.1.20,[fd00::1], with commas "
                "between them. A name holds only a-z, 0-9, dots and hyphens"
            )
        return ",".join(host[1].replace("*.", ".").rstrip(".") for host in found if host)

    @field_validator("dibs_beacon_url")
    @classmethod
    def are_relays(cls, urls: str) -> str:
        advice = "it must be addresses such as https://api.drand.sh, with commas between them"
        try:
            relays = [HttpUrl(url.strip()) for url in urls.split(",") if url.strip()]
        except PydanticError:
            raise ValueError(advice) from None
        if not relays or any(url.query or url.fragment or url.username for url in relays):
            raise ValueError(advice)
        return ",".join(str(url).rstrip("/") for url in relays)

    @field_validator("dibs_beacon_key")
    @classmethod
    def is_a_beacon_key(cls, key: str) -> str:
        return key if key == quicknet.PUBLIC_KEY else quicknet.plain_key(key)

    @field_validator("public_url")
    @classmethod
    def is_an_origin(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.scheme != "https" and url.host not in LOOPBACK_HOSTS:
            raise ValueError("Telegram calls only https:// addresses")
        if url and (url.path != "/" or url.query or url.username):
            raise ValueError("give the origin alone, such as https://dibs.example.com")
        return url

    @field_validator("database_url", "dibs_backup_database_url")
    @classmethod
    def is_a_supported_database(cls, url: str | None) -> str | None:
        if url and not url.startswith(("postgres://", "postgresql://", "sqlite://")):
            raise ValueError("it must start with postgres:// or sqlite://")
        if url:
            dj_database_url.parse(url)
        return url

    @field_validator("celery_broker_url", "email_url")
    @classmethod
    def has_a_known_check(cls, url: AnyUrl | None) -> AnyUrl | None:
        if url and _certificate_check(url) not in CERTIFICATE_CHECKS:
            raise ValueError("its ssl_cert_reqs must be required or none")
        return url

    @field_validator("telegram_proxy_url")
    @classmethod
    def is_a_proxy(cls, url: str | None) -> str | None:
        return url if not url or url == proxies.NO_PROXY else proxies.normalized(url)

    def data_folder(self) -> Path:
        return self.dibs_data_dir.expanduser().resolve()

    def backup_folder(self) -> Path | None:
        if not self.dibs_backup_dir:
            return self.data_folder() / "backups"
        if str(self.dibs_backup_dir).lower() == "none":
            return None
        return self.dibs_backup_dir.expanduser().resolve()

    def forward_url(self) -> str:
        url = str(self.dibs_forward_url or "")
        # Dibs would take each update for a redelivery, and it would be lost in silence.
        if self.public_url and url.rstrip("/") == f"{self.public_url}telegram/webhook":
            raise ImproperlyConfigured("DIBS_FORWARD_URL: it is Dibs's own webhook")
        return url

    def telegram_proxy(self) -> str:
        """The proxy for calls to Telegram, or "" for none."""
        if self.telegram_proxy_url == proxies.NO_PROXY or not self.telegram_bot_token:
            return ""
        try:
            return self.telegram_proxy_url or proxies.usual_proxy(str(self.telegram_api_url))
        except ValueError as error:
            raise ImproperlyConfigured(str(error)) from None

    def beacon_relays(self) -> dict[str, str]:
        relays = dict.fromkeys(self.dibs_beacon_url.split(","), "")
        for url in relays:
            # A proxy variable that Dibs cannot use must not stop a server that holds no draws.
            with suppress(ValueError):
                relays[url] = proxies.usual_proxy(url)
        return relays


def checks_certificate(url: AnyUrl) -> bool:
    return _certificate_check(url) not in ("none", "CERT_NONE")


def _certificate_check(url: AnyUrl) -> str:
    return dict(url.query_params()).get("ssl_cert_reqs", "required")


def env_file() -> Path:
    return Path(os.environ.get("DIBS_ENV_FILE") or ".env")


def read_environment() -> Environment:
    """Raise ImproperlyConfigured naming each bad variable, never its value: it may be secret."""
    problems = list(_misspellings(_names_in_file()))
    try:
        environment = Environment(_env_file=env_file())  # type: ignore[call-arg]
    except PydanticError as error:
        problems += [_problem(str(e["loc"][0]), e["type"], e["msg"]) for e in error.errors()]
    if problems:
        raise ImproperlyConfigured("; ".join(problems))
    return environment


def _problem(field: str, kind: str, message: str) -> str:
    if kind == "string_pattern_mismatch":
        # Pydantic's own words would be a regular expression.
        message = f"it must be {Environment.model_fields[field].description}"
    return f"{field.upper()}: {message.removeprefix('Value error, ')}"


def _names_in_file() -> set[str]:
    """python-dotenv would skip a line that it cannot read, and the setting with it."""
    path = env_file()
    try:
        # A folder of this name is somebody's virtual environment.
        if not os.environ.get("DIBS_ENV_FILE") and not path.is_file():
            return set()
        with path.open(encoding="utf-8-sig") as file:
            lines = list(parse_stream(file))
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise ImproperlyConfigured(f"DIBS_ENV_FILE: cannot read {path}: {error.strerror}") from None
    for line in lines:
        if line.error or (line.key and (line.value is None or not NAME.fullmatch(line.key))):
            text = line.original.string
            # A statement takes in the empty lines before it.
            number = line.original.line + text.removesuffix(text.lstrip()).count("\n")
            # Only the number is shown, because the line may be a secret without its name.
            raise ImproperlyConfigured(f"line {number} of {path} is not NAME=value")
    return {line.key for line in lines if line.key}


def _misspellings(in_file: set[str]) -> Iterator[str]:
    # PORT is too short to tell a slip from another word.
    known = [name.upper() for name in Environment.model_fields if name != "port"]
    known.append("DIBS_ENV_FILE")
    given = {name.upper() for name in in_file | {n for n, value in os.environ.items() if value}}
    for name in sorted({*in_file, *os.environ}):
        # A setting's name with further words, such as DATABASE_URL_REPLICA, is no typing mistake.
        if any(f"_{setting}_" in f"_{name.upper()}_" for setting in known):
            continue
        likeness = LIKENESS_IN_FILE if name in in_file else LIKENESS
        if close := difflib.get_close_matches(name.upper(), known, 1, likeness):
            # If TIME_ZONE is set as well, then TIMEZONE belongs to another program.
            if close[0] not in given or name.startswith(("DIBS_", "TELEGRAM_")):
                yield f"{name} is not a setting; did you mean {close[0]}?"
        elif name in in_file and name.startswith("DIBS_"):
            yield f"{name} in {env_file()} is not a setting"
