"""The picture in docs/architecture.md, and the rules of layout that import-linter does not check."""

import ast
import re
import tomllib
from collections import Counter, defaultdict

from tests.material import ROOT

APPS = ("takedowns", "matching", "cases")
SOURCES = [
    path.relative_to(ROOT)
    for package in ("protection", *APPS)
    for path in (ROOT / package).rglob("*.py")
    if "migrations" not in path.parts
]
MOST_LOOSE_MODULES = 12
# Each means the same wherever it stands: a command, an app's own settings row, how wide a search is.
SAME_MEANING = {"Command", "Policy", "Sensitivity"}


def pictured():
    blocks = re.findall(r"```text\n(.+?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    lines = ([line.partition("#")[0].strip() for line in block.splitlines()] for block in blocks)
    return {title: layers for title, *layers in lines}


def test_the_picture_is_what_the_linter_checks():
    linter = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    whole, *inside = (contract for contract in linter["contracts"] if contract["type"] == "layers")
    picture = pictured()
    project = picture.pop("the project")
    assert [layer.replace("protection.", "") for layer in whole["layers"]] == project
    picture["protection"] = [layer for layer in project if layer not in APPS]
    assert {contract["containers"][0]: contract["layers"] for contract in inside} == picture
    assert all(contract["exhaustive"] for contract in inside)
    assert [
        key for table in (linter, *linter["contracts"]) for key in table if re.search("ignore|exclude", key)
    ] == []


def test_no_package_has_more_than_twelve_loose_modules():
    loose = Counter(path.parent for path in SOURCES if path.name != "__init__.py")
    assert {folder: count for folder, count in loose.items() if count > MOST_LOOSE_MODULES} == {}


def test_no_two_classes_of_the_domain_share_a_name():
    places = defaultdict(list)
    for path in SOURCES:
        if {"api", "views", "forms", "compat"}.isdisjoint(path.with_suffix("").parts):
            for node in ast.parse((ROOT / path).read_text()).body:
                if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    places[node.name].append(str(path))
    assert {
        name: paths for name, paths in places.items() if len(paths) > 1 and name not in SAME_MEANING
    } == {}
