"""The process that `copies.Copy` starts."""

import json
import os
import sys
from datetime import datetime
from importlib import import_module
from pathlib import Path

import django
from django.apps import apps

from tests.released import surroundings
from tests.sites import Site, page

MODELS = {
    "case": "cases.Case",
    "stop": "cases.MinorStop",
    "candidate": "matching.Candidate",
    "finding": "takedowns.Finding",
    "notice": "takedowns.Notice",
}


class Office:
    def __init__(self, site):
        self.site = site
        self.contents = json.loads(Path(__file__).with_name("4079779").joinpath("contents.json").read_text())
        files = sorted(Path(os.environ["PROTECTION_DATA_DIR"]).with_name("site").iterdir())
        site.routes["/"] = page("".join(f'<a href="/{file.stem}">x</a>' for file in files))
        for file in files:
            site.routes[f"/{file.stem}"] = page(f'<img src="/{file.name}"></img>')
            site.routes[f"/{file.name}"] = file.read_bytes()

    def row(self, name):
        model = apps.get_model(MODELS[name.partition(".")[0]])
        return model.objects.get(pk=self.contents["rows"][name]["id"])

    def staff(self, name):
        """Each is named after their role. There is also `second_supervisor`."""
        return apps.get_model("staff.Staff").objects.get(username=name)


def call(module, function):
    os.environ["DJANGO_SETTINGS_MODULE"] = "protection.settings"
    django.setup()
    from django.conf import settings

    from protection.runtime import installation

    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, "testserver"]
    installation.prepare()
    with Site() as site:
        surroundings.route_to(site)
        print(json.dumps(getattr(import_module(module), function)(Office(site)), default=str))


if __name__ == "__main__":
    _program, now, kind, *arguments = sys.argv
    surroundings.set_clock(datetime.fromisoformat(now))
    if kind == "call":
        call(*arguments)
    else:
        from protection import cli

        sys.argv[1:] = arguments
        cli.main()
