"""Secrets, the order of the middleware, and limits on what comes in and goes out."""

from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any
from urllib.parse import urlsplit

from django.http.request import split_domain_port

from protection.settings import environment as env

MASTER_KEY = env.text("PROTECTION_MASTER_KEY")
MASTER_KEY_FILE = env.path("PROTECTION_MASTER_KEY_FILE") or env.DATA_DIR / "master.key"
SECRET_KEY_FILE = env.DATA_DIR / "secret.key"
SECRET_KEY = env.text("PROTECTION_SECRET_KEY") or (
    SECRET_KEY_FILE.read_text().strip() if SECRET_KEY_FILE.is_file() else ""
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

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "protection.staff.guard.Guard",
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
    "OPTIONS": {"socket_timeout": 2, "socket_connect_timeout": 2},
}
CACHES = {"default": _LOCAL if env.EMBEDDED else _SHARED, "local": _LOCAL}
