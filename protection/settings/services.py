"""The database, broker, channel layer, file store and mail server."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from protection.core import buckets
from protection.settings import environment as env

_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": env.DATA_DIR / "protection.sqlite3",
    "OPTIONS": {
        # A deferred transaction that later writes fails at once when another writer got there first.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY",
    },
}


def _postgres(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres://", "postgresql://")):
        raise ValueError(url)
    database = environ.Env.db_url_config(url)
    # Without these, a server that vanishes from the network holds a thread for hours.
    patience = {"connect_timeout": 5, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
    return database | {"OPTIONS": patience | database.get("OPTIONS", {})}


def _address(*schemes: str) -> Callable[[str], str]:
    def check(url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in schemes or not parts.hostname or parts.port == 0:
            raise ValueError(url)
        return url

    return check


def _bare_mail_address(text: str) -> str:
    if not re.fullmatch(r"[\w.+-]+@[\w-]+(\.[\w-]+)+", text, re.ASCII):
        raise ValueError(text)
    return text


def _neutral_smtp() -> dict[str, Any]:
    """What differs from the server for notices. That one's password never goes to another server."""
    host, user = env.text("PROTECTION_NEUTRAL_SMTP_HOST"), env.text("PROTECTION_NEUTRAL_SMTP_USER")
    account = {"username": user, "password": env.text("PROTECTION_NEUTRAL_SMTP_PASSWORD")}
    if not host:
        return account if user else {}
    security = env.choice("PROTECTION_NEUTRAL_SMTP_SECURITY", ["starttls", "tls", "none"])
    port = env.integer("PROTECTION_NEUTRAL_SMTP_PORT", 587, least=1)
    return account | {
        "host": host,
        "port": port,
        "use_tls": security == "starttls",
        "use_ssl": security == "tls",
    }


def _bucket(prefix: str) -> buckets.BucketAddress | None:
    """The scratch bucket is on the files' server unless it has its own."""
    if not (bucket := env.text(f"{prefix}_BUCKET")):
        if env.text(f"{prefix}_ENDPOINT") and not env.text("PROTECTION_S3_SCRATCH_BUCKET"):
            raise ImproperlyConfigured(f"{prefix}_BUCKET must be set beside {prefix}_ENDPOINT.")
        return None

    def part(name: str, default: str = "") -> str:
        if not (value := env.text(f"{prefix}_{name}", env.text(f"PROTECTION_S3_{name}", default))):
            raise ImproperlyConfigured(f"{prefix}_{name} must be set beside {prefix}_BUCKET.")
        return value

    env.parsed(f"{prefix}_ENDPOINT", _address("http", "https"), "", "an http:// or https:// address")
    return buckets.BucketAddress(
        part("ENDPOINT"), bucket, part("REGION", "us-east-1"), part("ACCESS_KEY"), part("SECRET_KEY")
    )


DATABASES = {"default": env.parsed("DATABASE_URL", _postgres, _SQLITE, "a postgres:// address")}
# The password that the crawl workers' limited role is given.
CRAWLER_PASSWORD = env.text("PROTECTION_CRAWLER_PASSWORD")
# How long a lost message or a dead worker holds its rows back.
LEASE_SECONDS = env.integer("PROTECTION_LEASE_SECONDS", 30, least=3)
# A worker or scheduler touches this file every few seconds while it is well.
HEALTH_FILE = env.path("PROTECTION_HEALTH_FILE")

REDIS_URL = env.parsed("REDIS_URL", _address("redis", "rediss"), "", "a redis:// or rediss:// address")
# An open socket waits in Redis for five seconds at a time. The client must be more patient than that.
_CHANNELS = {"address": REDIS_URL, "socket_connect_timeout": 2, "socket_timeout": 15}
CHANNEL_LAYERS: dict[str, Any] = {
    "default": {"BACKEND": "channels_redis.core.RedisChannelLayer", "CONFIG": {"hosts": [_CHANNELS]}}
    if REDIS_URL
    else {"BACKEND": "channels.layers.InMemoryChannelLayer"}
}

STORAGES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {
            "location": env.DATA_DIR / "files",
            "file_permissions_mode": 0o600,
            "directory_permissions_mode": 0o700,
        },
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

FILES_BUCKET = _bucket("PROTECTION_S3")
if FILES_BUCKET:
    STORAGES["default"] = {
        "BACKEND": "protection.vault.storage.Storage",
        "OPTIONS": {"address": FILES_BUCKET},
    }
SCRATCH_BUCKET = _bucket("PROTECTION_S3_SCRATCH")
if SCRATCH_BUCKET and not env.text("PROTECTION_SCRATCH_KEY"):
    raise ImproperlyConfigured("Machines that share a scratch bucket need the same PROTECTION_SCRATCH_KEY.")
if FILES_BUCKET and FILES_BUCKET == SCRATCH_BUCKET:
    raise ImproperlyConfigured("PROTECTION_S3_SCRATCH_BUCKET must not be the bucket that holds the files.")

# Mail is off until a server is named.
EMAIL_HOST = env.text("PROTECTION_SMTP_HOST")
EMAIL_PORT = env.integer("PROTECTION_SMTP_PORT", 587, least=1)
EMAIL_HOST_USER = env.text("PROTECTION_SMTP_USER")
EMAIL_HOST_PASSWORD = env.text("PROTECTION_SMTP_PASSWORD")
_SMTP_SECURITY = env.choice("PROTECTION_SMTP_SECURITY", ["starttls", "tls", "none"])
EMAIL_USE_TLS = _SMTP_SECURITY == "starttls"
EMAIL_USE_SSL = _SMTP_SECURITY == "tls"
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env.text("PROTECTION_SMTP_FROM")

# The mail that tells a client of a waiting message is off until it has a sender of its own.
NEUTRAL_MAIL_FROM = env.parsed(
    "PROTECTION_NEUTRAL_MAIL_FROM", _bare_mail_address, "", "a mail address alone, with no name beside it"
)
NEUTRAL_SMTP = _neutral_smtp()
