"""What scripts, bookmarks, settings files and stored rows name: routes, commands, flags, settings, jobs."""

import re
from pathlib import Path

from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver

import protection
from protection.jobs import ledger, streams

OWN_APPS = ("protection", "cases", "matching", "takedowns")


def _routes(patterns, path="/", namespace=""):
    for each in patterns:
        if isinstance(each, URLResolver):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            yield from _routes(each.url_patterns, path + str(each.pattern), inner)
            continue
        route = path + str(each.pattern)
        yield f"route {route} {namespace}{each.name}"
        if view := getattr(each.callback, "cls", None):
            methods = set(view.http_method_names) - {"head", "options"}
            yield from (f"api {method.upper()} {route}" for method in methods if hasattr(view, method))


def _commands():
    for name, app in get_commands().items():
        if app.startswith(OWN_APPS):
            command = load_command_class(app, name)
            yield f"command {name}"
            for action in command.create_parser("protection", name)._actions:
                if action.dest != "help" and command.suppressed_base_arguments.isdisjoint(
                    action.option_strings
                ):
                    yield from (f"flag {name} {flag}" for flag in action.option_strings or [action.dest])
                    yield from (f"choice {name} {choice}" for choice in action.choices or ())


def _settings():
    source = "".join(file.read_text() for file in Path(protection.__file__).parent.glob("settings/*.py"))
    variables = re.findall(r'(?:env\.\w+|path|text|_bucket)\(\s*"([A-Z][A-Z_0-9]+)"', source)
    yield from (f"variable {name}" for name in variables)
    yield from (
        f"setting {name}" for name in re.findall(r"^([A-Z]\w+)", source, re.M) if hasattr(settings, name)
    )


def names():
    jobs = [f"job {name}" for name in ledger._handlers] + [f"stream {name}" for name in streams.registry]
    return sorted({*_routes(get_resolver().url_patterns), *_commands(), *_settings(), *jobs})
