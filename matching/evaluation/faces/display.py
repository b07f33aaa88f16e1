"""A report as tables and a curve."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import rich.progress
from rich.console import Console
from rich.markup import escape
from rich.table import Table

from matching.evaluation.faces.alterations import ROLLS
from matching.evaluation.faces.kind_trial import KindResult, KindRow
from matching.evaluation.faces.report import AccuracyReport, OperatingPoint
from matching.evaluation.faces.subjects import Progress
from matching.evaluation.faces.trial import Share

BAR_WIDTH = 30
KIND_ROWS = {
    KindRow.CLEAR: "Clear",
    KindRow.PROFILE: "Profile, from frontal photos",
    KindRow.PROFILE_WITH_SIDE_PHOTO: "Profile, with one side photo",
    KindRow.BAR: "Bar over the eyes",
    KindRow.MOSAIC: "Mosaic over the eyes",
    KindRow.MASK: "Mask",
    KindRow.SIDEWAYS: "60 px and sideways in 1080p",
}


@contextlib.contextmanager
def progress_bars() -> Iterator[Progress]:
    """On standard error: bars on a terminal, and a line for each tenth in a log."""
    console = Console(stderr=True)
    stages: dict[str, rich.progress.TaskID] = {}
    told: set[tuple[str, int, int]] = set()
    with rich.progress.Progress(console=console, transient=True, disable=not console.is_terminal) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)
            if not console.is_terminal and (tenth := (stage, 10 * done // total, total)) not in told:
                told.add(tenth)
                console.print(f"{stage}: {done:,} of {total:,}")

        yield show


def print_report(report: AccuracyReport, console: Console) -> None:
    console.print(
        f"{report.people:,} people in {report.photos:,} photos ({report.unreadable:,} unreadable). "
        f"Clients: {report.clients:,}. Reference photos for each: {report.references}."
    )
    if report.people_left_out:
        console.print(f"{report.people_left_out:,} more were left out: the calibration was fitted on them.")
    rates = {f"rate {rate}": row for rate, row in report.at_false_match_rate.items()}
    console.print(_operating("Thresholds", report.sensitivities | rates))
    if report.bystander_matches.of:
        console.print(
            f"Background faces that matched (some may be clients): {_rare(report.bystander_matches)}"
        )
    if report.kinds:
        console.print(_kinds(report.kinds))
    if report.altered:
        table = Table("Change", "Found", title="Altered copies, at the normal threshold")
        worst = min(ROLLS, key=lambda name: report.altered[name].count)
        for name, share in (
            *report.altered.items(),
            (f"Worst roll ({worst.split()[1]})", report.altered[worst]),
        ):
            table.add_row(name, _percent(share))
        console.print(table)
    if report.groups:
        console.print(_operating("Groups, at the normal threshold", report.groups))
    if video := report.video:
        table = Table(
            "",
            "",
            title=f"A video of {video.seconds:,} s with {video.strangers:,} strangers",
            show_header=False,
        )
        table.add_row("One-second appearances found", _percent(video.found))
        table.add_row("False candidates", _percent(video.false_candidates))
        table.add_row("False candidates, were each view a picture", _percent(video.false_by_view))
        console.print(table)
    console.print(_trade_off(report))


def draw_curve(report: AccuracyReport, path: Path) -> None:
    """Misses against false matches, in the format that the file's extension names."""
    from matplotlib.figure import Figure  # slow to import, and rarely needed

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    floor = 0.5 / max(1, report.curve[0].false_matches.of)
    for label in ("frontal", "profile"):
        curve, marks = (
            [_point(row, label, floor) for row in rows]
            for rows in (report.curve, report.sensitivities.values())
        )
        if getattr(report.curve[0], f"{label}_found").of:
            [line] = axes.plot(*zip(*curve, strict=True), label=label)
            axes.scatter(*zip(*marks, strict=True), color=line.get_color())
    axes.set(
        xscale="log", xlabel="False match rate", ylabel="Missed (%)", title="Dots: strict, normal and wide"
    )
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)


def _point(row: OperatingPoint, label: str, floor: float) -> tuple[float, float]:
    found = row.frontal_found if label == "frontal" else row.profile_found
    return max(row.false_matches.rate or 0, floor), 100 * (1 - (found.rate or 0))


def _operating(title: str, rows: Mapping[str, OperatingPoint]) -> Table:
    profiles = any(row.profile_found.of for row in rows.values())
    table = Table("", "Score", "False matches", "Found", *["Profiles found"] * profiles, title=title)
    for name, row in rows.items():
        cells = [f"{row.threshold:.3f}", _rare(row.false_matches), _percent(row.frontal_found)]
        table.add_row(escape(name), *cells, *[_percent(row.profile_found)] * profiles)
    return table


def _kinds(rows: Mapping[str, KindResult]) -> Table:
    headings = ("Face", "Found", "False matches", "Found as a clear face", "Kind told")
    table = Table(*headings, title="Kinds of face, at the normal threshold")
    for name, row in rows.items():
        plain, told = (f"{share.rate or 0:.1%}" for share in (row.found_as_clear, row.told_rightly))
        table.add_row(KIND_ROWS[KindRow(name)], _percent(row.found), _rare(row.false_matches), plain, told)
    return table


def _trade_off(report: AccuracyReport) -> Table:
    table = Table("Score", "False matches (log scale)", "Missed", title="Error trade-off")
    decades = math.log10(report.curve[0].false_matches.of + 2)
    for row in report.curve[10::4]:
        false = "█" * round(BAR_WIDTH / 2 * math.log10(row.false_matches.count + 1) / decades)
        missed = 1 - (row.frontal_found.rate or 0)
        table.add_row(
            f"{row.threshold:.2f}",
            f"{row.false_matches.rate or 0:7.1e} {false}",
            f"{missed:6.1%} {'█' * round(BAR_WIDTH * missed)}",
        )
    return table


def _percent(share: Share) -> str:
    return "-" if share.rate is None else f"{share.rate:.1%} ({share.count:,}/{share.of:,})"


def _rare(share: Share) -> str:
    return "-" if share.rate is None else f"{share.rate * 1e5:,.1f} in 100,000 ({share.count:,}/{share.of:,})"
