"""The database, broker, channel layer, file store and mail server."""

from typing import Any

import environ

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
    return environ.Env.db_url_config(url)


DATABASES = {"default": env.parsed("DATABASE_URL", _postgres, _SQLITE, "a postgres:// address")}

REDIS_URL = env.text("REDIS_URL")
CHANNEL_LAYERS: dict[str, Any] = {
    "default": {"BACKEND": "channels_redis.core.RedisChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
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
