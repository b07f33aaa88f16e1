"""Ends a run with what was skipped, by reason. A reason says what is lacking and how to get it."""

from collections import defaultdict
from pathlib import PurePosixPath

import pytest

FILES_NAMED = 4


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    result = yield
    files = defaultdict(list)
    for report in terminalreporter.stats.get("skipped", []):
        _path, _line, reason = report.longrepr
        files[reason.removeprefix("Skipped: ")].append(PurePosixPath(report.fspath).name)
    if files:
        terminalreporter.section("skipped, and how to run it", yellow=True)
    for reason, names in sorted(files.items(), key=lambda group: (-len(group[1]), group[0])):
        distinct = sorted(set(names))
        more = f" and {len(distinct) - FILES_NAMED} more" if len(distinct) > FILES_NAMED else ""
        terminalreporter.line(f"{len(names):4}  {reason}")
        terminalreporter.line(f"      in {', '.join(distinct[:FILES_NAMED])}{more}")
    return result
