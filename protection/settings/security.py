"""Secrets, the order of the middleware, and limits on what comes in and goes out."""

import os
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

from protection.settings import environment as env

MASTER_KEY = env.text("PROTECTION_MASTER_KEY")
MASTER_KEY_FILE = env.path("PROTECTION_MASTER_KEY_FILE") or env.DATA_DIR / "master.key"
SECRET_KEY_FILE = env.DATA_DIR / "secret.key"
# `Path.is_file` raises in a folder that is closed to this user, and some commands need no data folder.
SECRET_KEY = env.text("PROTECTION_SECRET_KEY") or (
    SECRET_KEY_FILE.read_text().strip() if os.path.isfile(SECRET_KEY_FILE) else ""  # noqa: PTH113
)

# A random key of this length has far more different characters than one that somebody made up.
_LEAST_SECRET_LENGTH, _LEAST_SECRET_VARIETY = 32, 10
if (SECRET_KEY or not env.EMBEDDED) and (
    len(SECRET_KEY) < _LEAST_SECRET_LENGTH
    or len(set(SECRET_KEY)) < _LEAST_SECRET_VARIETY
    or any(word in SECRET_KEY.lower() for word in ("insecure", "change", "secret", "example"))
):
    raise ImproperlyConfigured(
        "PROTECTION_SECRET_KEY is missing or weak. Set it to what this prints: openssl rand -hex 32"
    )

ERASURE_LIST = env.path("PROTECTION_ERASURE_LIST") or env.DATA_DIR / "erasures.txt"
BACKUP_DIR = env.path("PROTECTION_BACKUP_DIR")
BACKUPS_KEPT = env.integer("PROTECTION_BACKUPS_KEPT", 14, least=1)


def _origin(url: str) -> str:
    parts = urlsplit(url.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise ValueError(url)
    return f"{parts.scheme}://{parts.netloc}".removesuffix(":443" if parts.scheme == "https" else ":80")


def _networks(name: str) -> list[IPv4Network | IPv6Network]:
    return env.parsed(
        name,
        lambda _value: [ip_network(item, strict=False) for item in env.items(name)],
        [],
        "CIDR ranges separated by commas, such as 10.0.0.0/8,127.0.0.1/32",
    )


PUBLIC_URL = env.parsed("PROTECTION_PUBLIC_URL", _origin, "", "an address such as https://help.example.org")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.items("PROTECTION_HOSTS")]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(PUBLIC_URL).netloc)[0])
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
# Only these peers are believed about the visitor's address and scheme.
TRUSTED_PROXIES = _networks("PROTECTION_TRUSTED_PROXIES")
ALLOWED_NETWORKS = _networks("PROTECTION_ALLOWED_NETWORKS")
# When not empty, nothing else may be fetched. The demo puts its practice gallery here.
ONLY_ORIGINS: list[str] = []

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
# Sent only on requests that came over HTTPS.
SECURE_HSTS_SECONDS = 365 * 24 * 3600
# Other sites learn nothing. With "no-referrer", browsers would also hide the origin of our own forms.
SECURE_REFERRER_POLICY = "same-origin"
CSRF_COOKIE_HTTPONLY = True
# No cookie may outlast the browser: on a shared phone it would show that the site was visited.
CSRF_COOKIE_AGE = None
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{name: ["'self'"] for name in ("script-src", "style-src", "connect-src", "form-action")},
        "img-src": ["'self'", "data:"],
    }
}

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "protection.web.security.allowed_hosts.KnownHost",
    "servestatic.middleware.ServeStaticMiddleware",
    "protection.web.security.headers.Private",
    "protection.web.submissions.Once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "protection.staff.signin.access_control.AccessControl",
    "protection.web.errors.RefusalPage",
]

# Room for several phone photos in one form.
MAX_BODY_BYTES = 128 * 1024 * 1024
# Past this size Django spills a request body to a temporary file, in clear. It must never be reached.
FILE_UPLOAD_MAX_MEMORY_SIZE = MAX_BODY_BYTES + 1
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]

# Holds rate limits and used one-time codes. A full cache forgets counts, so it is roomy.
_LOCAL: dict[str, Any] = {
    "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
    "OPTIONS": {"MAX_ENTRIES": 100_000},
}
_SHARED = {
    "BACKEND": "django.core.cache.backends.redis.RedisCache",
    "LOCATION": env.text("REDIS_URL"),
    "OPTIONS": {
        "socket_timeout": 2,
        "socket_connect_timeout": 2,
        "serializer": "protection.web.cache.JsonSerializer",
    },
}
CACHES = {"default": _LOCAL if env.EMBEDDED else _SHARED, "local": _LOCAL}
