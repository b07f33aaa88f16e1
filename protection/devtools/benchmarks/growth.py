"""What a change, a page and an idle server cost as the installation grows, on SQLite and on PostgreSQL."""

from dataclasses import replace

from protection.devtools.benchmarks.harness import databases
from protection.devtools.benchmarks.harness.comparison import Comparison, Options
from protection.devtools.benchmarks.programs.growth import checks, files, findings, idle


def run(options: Options) -> list[Comparison]:
    """It always uses the published sizes. `--full` adds the search of ten million stored hashes."""
    if len(databases.servers()) == 1:
        options.progress(f"PostgreSQL is left out, because {databases.SETTING} names no server")
    rows = files.comparisons(options)
    for part in (findings, checks, idle):
        rows += part.comparisons(replace(options, full=True))
    return rows
