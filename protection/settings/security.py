"""Secrets, the order of the middleware, and limits on what comes in and goes out."""

from ipaddress import ip_network

from protection.settings import environment as env

MASTER_KEY = env.text("PROTECTION_MASTER_KEY")
MASTER_KEY_FILE = env.path("PROTECTION_MASTER_KEY_FILE") or env.DATA_DIR / "master.key"
SECRET_KEY_FILE = env.DATA_DIR / "secret.key"
SECRET_KEY = env.text("PROTECTION_SECRET_KEY") or (
    SECRET_KEY_FILE.read_text().strip() if SECRET_KEY_FILE.is_file() else ""
)

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.items("PROTECTION_HOSTS")]

ALLOWED_NETWORKS = env.parsed(
    "PROTECTION_ALLOWED_NETWORKS",
    lambda value: [ip_network(item.strip(), strict=False) for item in value.split(",") if item.strip()],
    [],
    "CIDR ranges separated by commas, such as 10.0.0.0/8,127.0.0.1/32",
)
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
