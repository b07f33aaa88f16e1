"""Reads settings from the environment and `.env`, and explains a value that cannot be used."""

import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from protection.documents.text import UNICODE, decode

T = TypeVar("T")

# A practice installation shares the models and the locale, and no key, service or mail server.
SHARED_WITH_PRACTICE = {
    "PROTECTION_CACHE_DIR",
    "PROTECTION_CHROMIUM",
    "PROTECTION_DEVICE",
    "PROTECTION_EMBEDDER_MANIFEST",
    "PROTECTION_GPU_MEMORY_SHARE",
    "PROTECTION_LANGUAGE",
    "PROTECTION_MODEL_DIR",
    "PROTECTION_TIME_ZONE",
    "PROTECTION_ANALYSERS",
}


def _variables() -> dict[str, str]:
    class Reader(environ.Env):
        # A copy, so that secrets in the file do not reach child processes.
        ENVIRON = dict(os.environ)

    file = Path(".env")
    if file.is_file():
        saved = decode(file.read_bytes(), UNICODE)
        if saved is None:
            raise ImproperlyConfigured("The .env file is not UTF-8 text. Save it again as UTF-8.")
        Reader.read_env(io.StringIO("\n".join(saved.splitlines())))
    if folder := os.environ.get("PROTECTION_PRACTICE_DIR"):
        shared = {name: value for name, value in Reader.ENVIRON.items() if name in SHARED_WITH_PRACTICE}
        database = os.environ.get("PROTECTION_PRACTICE_DATABASE_URL", "")
        return shared | {"PROTECTION_DATA_DIR": folder, "DATABASE_URL": database}
    return Reader.ENVIRON


_VARIABLES = _variables()


def text(name: str, default: str = "") -> str:
    """An empty variable counts as unset."""
    return _VARIABLES.get(name, "").strip() or default


def parsed(name: str, parse: Callable[[str], T], default: T, expected: str) -> T:
    """The message leaves the value out, because it may hold a password."""
    if not (value := text(name)):
        return default
    try:
        return parse(value)
    except (ValueError, LookupError):
        raise ImproperlyConfigured(f"{name} must be {expected}.") from None


def integer(name: str, default: int, *, least: int = 0) -> int:
    expected = f"a whole number, {least} or more"
    value = parsed(name, int, default, expected)
    if value < least:
        raise ImproperlyConfigured(f"{name} must be {expected}.")
    return value


def flag(name: str, default: bool = False) -> bool:
    words = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(
        ["0", "false", "no", "off"], False
    )
    return parsed(name, lambda value: words[value.lower()], default, "true or false")


def choice(name: str, options: Sequence[str]) -> str:
    """The first option is the default."""
    return parsed(name, lambda value: options[options.index(value.lower())], options[0], " or ".join(options))


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def path(name: str) -> Path | None:
    return Path(text(name)).expanduser().resolve() if text(name) else None


PRACTICE = bool(os.environ.get("PROTECTION_PRACTICE_DIR"))
DATA_DIR = path("PROTECTION_DATA_DIR") or platformdirs.user_data_path("protection", appauthor=False)
# Without a broker of its own, the server process runs the workers and the scheduler.
EMBEDDED = not text("REDIS_URL")
