"""What an operator can set, read from the environment and `.env`, and checked."""

import difflib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from dotenv import dotenv_values
from pydantic import AnyUrl, Field, HttpUrl, RedisDsn, UrlConstraints, field_validator
from pydantic import ValidationError as PydanticError
from pydantic_settings import BaseSettings, SettingsConfigDict

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
# Docker Compose reads the same `.env` file.
FOREIGN_PREFIXES = ("POSTGRES_", "COMPOSE_")
# Close enough for one or two slips of the finger, and far from other programs' variables.
MISSPELLING_LIKENESS = 0.88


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
    dibs_keep_messages_days: int = Field(90, ge=1)
    dibs_api_rate: int = Field(600, ge=1, description="requests a minute for each API key")
    dibs_proxies: int | None = Field(None, ge=0, description="proxies in front of the server")
    database_url: str | None = None
    celery_broker_url: RedisDsn | None = None
    secret_key: str | None = None
    public_url: HttpUrl | None = None
    time_zone: ZoneInfo = ZoneInfo("UTC")
    email_url: Annotated[AnyUrl, UrlConstraints(allowed_schemes=["smtp", "smtps"])] | None = None
    alert_email: str | None = Field(None, pattern=r"^[^@\s]+@[^@\s]+$")
    telegram_bot_token: str | None = Field(None, pattern=r"^[0-9]{1,16}:[A-Za-z0-9_-]+$")
    telegram_webhook_secret: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]{1,256}$")
    telegram_api_url: HttpUrl = HttpUrl("https://api.telegram.org")
    telegram_send_rate: float = Field(30, gt=0, allow_inf_nan=False)
    telegram_read_timeout: float = Field(60, gt=0, le=3600)

    @field_validator("public_url")
    @classmethod
    def is_an_origin(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.scheme != "https" and url.host not in LOOPBACK_HOSTS:
            raise ValueError("Telegram calls only https:// addresses")
        if url and (url.path != "/" or url.query or url.username):
            raise ValueError("give the origin alone, such as https://dibs.example.com")
        return url

    @field_validator("database_url")
    @classmethod
    def is_a_supported_database(cls, url: str | None) -> str | None:
        if url and not url.startswith(("postgres://", "postgresql://", "sqlite://")):
            raise ValueError("it must start with postgres:// or sqlite://")
        if url:
            dj_database_url.parse(url)
        return url


def env_file() -> Path:
    return Path(os.environ.get("DIBS_ENV_FILE") or ".env")


def read_environment() -> Environment:
    """Raise ImproperlyConfigured naming each bad variable, never its value: it may be secret."""
    try:
        problems = list(_misspellings())
        environment = Environment(_env_file=env_file())
    except UnicodeDecodeError:
        problems = [f"{env_file()} is not UTF-8 text; save it as UTF-8"]
    except PydanticError as error:
        problems += [f"{str(e['loc'][0]).upper()}: {_reason(e['msg'])}" for e in error.errors()]
    if problems:
        raise ImproperlyConfigured("; ".join(problems))
    return environment


def _reason(message: str) -> str:
    return message.removeprefix("Value error, ")


def _misspellings() -> Iterator[str]:
    known = [name.upper() for name in Environment.model_fields] + ["DIBS_ENV_FILE"]
    in_file = dotenv_values(env_file(), encoding="utf-8-sig")
    for name in sorted({*in_file, *os.environ}):
        if name.upper() in known or name.startswith(FOREIGN_PREFIXES):
            continue
        # The process environment is shared with other programs, the file is ours.
        likeness = 0.6 if name in in_file else MISSPELLING_LIKENESS
        if meant := difflib.get_close_matches(name.upper(), known, 1, likeness):
            yield f"{name} is not a setting; did you mean {meant[0]}?"
        elif name in in_file:
            yield f"{name} in {env_file()} is not a setting"
