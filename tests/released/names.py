"""Lists what a program could import or call in a release, from its source: `python names.py RELEASE`.

Each line is `module`, `module name` or `module Class.member`. A function is followed by its parameters.
"""

import ast
import sys
from pathlib import Path

PACKAGES = ("protection", "cases", "matching", "takedowns")
# These are offered through their routes and commands, so only their modules are listed.
OFFERED_OTHERWISE = {"views", "forms", "api", "client", "benchmark", "benchmarks", "urls"}


def _signature(function):
    arguments = function.args
    positional = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
    keywords = [each.arg for each in arguments.kwonlyargs]
    listed = [each for each in positional if each not in ("self", "cls")] + ["*"] * bool(keywords) + keywords
    return f"({','.join(listed)})"


def _defined(body):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            is_read = any("property" in ast.unparse(each) for each in node.decorator_list)
            yield node.name + ("" if is_read else _signature(node))
        elif isinstance(node, ast.ClassDef) and node.name != "Meta":
            yield node.name
            yield from (f"{node.name}.{member}" for member in _defined(node.body))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                names = [each.id for each in getattr(target, "elts", [target]) if isinstance(each, ast.Name)]
                yield from ast.literal_eval(node.value) if names == ["__all__"] else names


def _is_public(name):
    return not any(part.startswith("_") and part != "__init__" for part in name.partition("(")[0].split("."))


def names(root):
    for file in sorted(file for package in PACKAGES for file in (root / package).rglob("*.py")):
        parts = file.relative_to(root).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        if "migrations" in parts or parts[-1] == "__main__":
            continue
        yield module
        if (
            OFFERED_OTHERWISE.isdisjoint(parts)
            or parts[:2] == ("protection", "web")
            or module.endswith("staff.api")
        ):
            public = filter(_is_public, _defined(ast.parse(file.read_text(encoding="utf-8")).body))
            yield from dict.fromkeys(f"{module} {name}" for name in public)


if __name__ == "__main__":
    print(*names(Path(sys.argv[1])), sep="\n")
