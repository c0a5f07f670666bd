"""Django's settings, derived from the variables that `config.environment` declares."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import dj_database_url

from config import environment, generated
from config.database.options import postgresql
from config.environment import LOOPBACK_HOSTS, read_environment
from config.generated import generated_secret, private_folder

_env = read_environment()

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = _env.data_folder()
generated.make_private(*(DATA_DIR / name for name in generated.SECRET_FILES))
DEBUG = _env.dibs_debug
SECRET_KEY = _env.secret_key or generated_secret(DATA_DIR, "secret-key")
SECRET_KEY_FALLBACKS = [key.strip() for key in _env.secret_key_fallbacks.split(",") if key.strip()]

# Telegram

TELEGRAM_BOT_TOKEN = _env.telegram_bot_token or ""
TELEGRAM_WEBHOOK_SECRET = _env.telegram_webhook_secret or generated_secret(
    DATA_DIR, "webhook-secret"
)
TELEGRAM_API_URL = str(_env.telegram_api_url).rstrip("/")
TELEGRAM_PROXY_URL = _env.telegram_proxy()
TELEGRAM_SEND_RATE = _env.telegram_send_rate
TELEGRAM_READ_TIMEOUT = _env.telegram_read_timeout
# An id, or a username in lower case and without its @.
DIBS_OWNER = re.split("[@/]", _env.dibs_owner)[-1].lower()
KEEP_MESSAGES = timedelta(days=_env.dibs_keep_messages_days)

# The other bot

DIBS_FORWARD_URL = _env.forward_url()
DIBS_FORWARD_SECRET = _env.dibs_forward_secret or ""
DIBS_FORWARD_COMMANDS = re.findall(r"\w+", _env.dibs_forward_commands.lower())

# Outgoing webhooks

DIBS_PRIVATE_ENDPOINTS = _env.dibs_private_endpoints

# Draws

# Maps each relay to the proxy that leads to it, or to "" if none does.
BEACON_RELAYS = _env.beacon_relays()
DIBS_BEACON_KEY = _env.dibs_beacon_key
DIBS_DRAW_DELAY = _env.dibs_draw_delay

# Database

DATABASES: dict[str, Any] = {}
if _env.database_url:
    DATABASES["default"] = dj_database_url.parse(_env.database_url)
else:
    _file = private_folder(DATA_DIR) / "dibs.sqlite3"
    DATABASES["default"] = {"ENGINE": "django.db.backends.sqlite3", "NAME": _file}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    generated.make_database_private(Path(DATABASES["default"]["NAME"]))
    generated.set_aside_stale_log(Path(DATABASES["default"]["NAME"]))
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that reads and then writes fails at once instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 15,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    DATABASES["default"] = postgresql(DATABASES["default"], pgbouncer=_env.dibs_pgbouncer)
    # By this name `migrate` tells Dibs's connections from those of other programs.
    # It would override a name that the address gives among its `options`.
    if "application_name" not in str(DATABASES["default"]["OPTIONS"]).replace("-", "_"):
        DATABASES["default"]["OPTIONS"]["application_name"] = "dibs"
CHECK_BEFORE_COMMAND = "config.deployment.running.check_before_command"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Backups

BACKUP_DIR = _env.backup_folder()
BACKUP_EVERY = timedelta(hours=_env.dibs_backup_hours)
BACKUP_KEEP = _env.dibs_backup_keep
BACKUP_DATABASE_URL = _env.dibs_backup_database_url or ""
PGBOUNCER = _env.dibs_pgbouncer

# Web

PUBLIC_URL = str(_env.public_url or "").rstrip("/")
_https = PUBLIC_URL.startswith("https://")
PROXIES = int(_https) if _env.dibs_proxies is None else _env.dibs_proxies
PORT = _env.port
FURTHER_HOSTS = [host for host in _env.dibs_allowed_hosts.split(",") if host]
ALLOWED_HOSTS = [*LOOPBACK_HOSTS, *([str(_env.public_url.host)] if _env.public_url else [])]
ALLOWED_HOSTS += FURTHER_HOSTS
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
# A platform may end TLS before Dibs. Its whole domain is never trusted, because that would include
# the platform's other customers.
CSRF_TRUSTED_ORIGINS += [f"https://{host}" for host in FURTHER_HOSTS if host[0] not in "*."]
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXIES else None
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
SILENCED_SYSTEM_CHECKS = [
    "security.W005",  # HSTS for subdomains, and
    "security.W021",  # HSTS preloading, are for the domain's owner to decide.
    "security.W008",  # The proxy redirects to HTTPS; health checks and Telegram follow no redirect.
]
PUBLIC_RATE = _env.dibs_public_rate
_in_memory = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
CACHES = {
    "default": _in_memory,
    "throttle": {**_in_memory, "LOCATION": "throttle", "OPTIONS": {"MAX_ENTRIES": 50_000}},
}
ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"

INSTALLED_APPS = [
    "pools",
    "bot",
    "django_otp",
    "django_otp.plugins.otp_static",
    "django_otp.plugins.otp_totp",
    # This comes after the apps above, because it gives their permissions to the groups and removes
    # django-otp's pages.
    "config",
    "config.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "config.web.hosts.middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "config.web.throttling.Middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_otp.middleware.OTPMiddleware",
    "config.console.factor.gate.middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["config.console.tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"
# Files are served from the packages themselves, so there is no `collectstatic` to forget.
WHITENOISE_USE_FINDERS = True

TIME_ZONE = _env.time_zone.key
# This is the language of the admin and the API. The bot picks a language for each reader.
LANGUAGE_CODE = "en"
USE_I18N = True
LANGUAGES = list(environment.LANGUAGES.items())
LOCALE_PATHS = [BASE_DIR / "bot" / "words" / "locale"]
DIBS_LANGUAGE = _env.dibs_language
FORMAT_MODULE_PATH = "config.formats"

# Logins

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator", "NumericPasswordValidator")
]
# A lockout is for one name from one address. By name alone, a stranger could lock an operator out.
# By address alone, one person could lock out everybody who shares it.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "config.web.throttling.client_address"
# Take the address that the outermost proxy saw. The client can forge any entry before that one.
AXES_IPWARE_META_PRECEDENCE_ORDER = ["HTTP_X_FORWARDED_FOR"] * bool(PROXIES) + ["REMOTE_ADDR"]
# django-ipware counts the entries after the client's, and the last proxy adds none for itself.
AXES_IPWARE_PROXY_COUNT = max(PROXIES - 1, 0)
IPWARE_STRICT = False
# This allows a few typing mistakes, and gives a guesser only twenty tries an hour.
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "admin/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False
REQUIRE_2FA = _env.dibs_require_2fa
OTP_TOTP_ISSUER = f"Dibs {_env.public_url.host}" if _https and _env.public_url else "Dibs"
# django-otp would otherwise remember the error of a phone's clock, and expect it from then on.
OTP_TOTP_SYNC = False

# REST API

API_RATE = _env.dibs_api_rate
REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "NUM_PROXIES": PROXIES,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Dibs",
    "DESCRIPTION": "Slots from capped pools, each given out once.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    # Without this, each `state` field would get a generated name.
    "POSTPROCESSING_HOOKS": [],
}

# Alerts

ALERT_CHAT = _env.dibs_alert_chat or ""
ALERT_EMAIL = _env.alert_email or ""
if _env.email_url:
    EMAIL_HOST = _env.email_url.host
    EMAIL_HOST_USER = unquote(_env.email_url.username or "")
    EMAIL_HOST_PASSWORD = unquote(_env.email_url.password or "")
    EMAIL_USE_SSL = _env.email_url.scheme == "smtps"
    EMAIL_USE_TLS = not EMAIL_USE_SSL and bool(EMAIL_HOST_USER or _env.email_url.scheme != "smtp")
    EMAIL_PORT = _env.email_url.port or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
    # The address can switch the check off, and mail to a relay on this machine crosses no network.
    _is_local = EMAIL_HOST in LOOPBACK_HOSTS and not (EMAIL_USE_TLS or EMAIL_USE_SSL)
    EMAIL_CHECKS_CERTIFICATE = not _is_local and environment.checks_certificate(_env.email_url)
    # Most servers let a login send only as itself.
    DEFAULT_FROM_EMAIL = f"Dibs <{EMAIL_HOST_USER if '@' in EMAIL_HOST_USER else ALERT_EMAIL}>"
EMAIL_BACKEND = "config.monitoring.mail.EmailBackend"
EMAIL_TIMEOUT = 10
MAIL_ALERTS = bool(ALERT_EMAIL and _env.email_url)

# Celery

CELERY_BROKER_URL = str(_env.celery_broker_url or "")

# Logs

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "class": "config.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "filters": {"repeats": {"()": "config.logs.OnceAMinute", "name": "pools.kit.jobs"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "line", "filters": ["repeats"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        # It warns of each failed try; the error that reaches Dibs is logged once, by Dibs.
        "psycopg.pool": {"level": "ERROR"},
        # It warns of each wrong password. A lockout shows as Django's own line about a 429.
        "axes": {"level": "ERROR"},
        **{name: {"level": _env.dibs_log_level} for name in ("bot", "config", "pools")},
    },
}
