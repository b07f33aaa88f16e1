"""Apps, templates, languages, the API and logging."""

from pathlib import Path
from zoneinfo import ZoneInfo

from protection.settings import environment as env

PRACTICE = env.PRACTICE
DATA_DIR = env.DATA_DIR
EMBEDDED = env.EMBEDDED
DEBUG = False

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the templates and static files inside the package; a checkout has them beside it.
ASSETS_DIR = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent

INSTALLED_APPS = [
    "protection",
    "protection.vault",
    "protection.web",
    "protection.audit",
    "protection.jobs",
    "protection.staff",
    "protection.organisation",
    "protection.portal",
    "protection.operations",
    "protection.backup",
    "protection.devtools",
    "cases",
    "matching",
    "matching.crawl",
    "takedowns",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_cotton.apps.SimpleAppConfig",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
ROOT_URLCONF = "protection.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "loaders": [("django.template.loaders.cached.Loader", ["django_cotton.cotton_loader.Loader"])],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "protection.portal.frame.context",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django_cotton.templatetags.cotton",
                "protection.web.tags",
            ],
        },
    }
]
COTTON_DIR = "components"
FORM_RENDERER = "protection.web.forms.Renderer"
# The cookie store would leave names and notes in the browser.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
# Served from where they lie, so an installation has no collectstatic step.
SERVESTATIC_USE_FINDERS = True

LANGUAGES = [("en", "English"), ("ja", "日本語")]
LANGUAGE_CODE = env.choice("PROTECTION_LANGUAGE", ["en", "ja"])
TIME_ZONE = env.parsed(
    "PROTECTION_TIME_ZONE", lambda name: ZoneInfo(name).key, "Asia/Tokyo", "a time zone such as Asia/Tokyo"
)
USE_TZ = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["protection.staff.api.bearer.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["protection.staff.api.bearer.StatedRoles"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["protection.web.api.JSONParser", "rest_framework.parsers.MultiPartParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "protection.web.api.AnyAccept",
    "DEFAULT_PAGINATION_CLASS": "protection.web.api.Pages",
    "DEFAULT_SCHEMA_CLASS": "protection.staff.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "protection.web.api.error_response",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Protection",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [],
}

_LOG_FORMAT = env.choice("PROTECTION_LOG_FORMAT", ["text", "json"] if EMBEDDED else ["json", "text"])
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"ids": {"()": f"protection.core.logs.{_LOG_FORMAT.title()}Formatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "ids"}},
    # Libraries log URLs at INFO, so only the project's own loggers go below WARNING.
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        **{name: {"level": "INFO"} for name in ("protection", "cases", "matching", "takedowns")},
    },
}
CSRF_FAILURE_VIEW = "protection.web.errors.csrf_failure"
