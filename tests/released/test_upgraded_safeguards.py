"""What the release did by halves is completed when its data is first opened."""

import pytest

from cases.casework import filters
from cases.identity import identity_check
from matching.review import decisions
from tests.ledger import drain
from tests.released.copies import CONTENTS

ROWS = CONTENTS["rows"]


def upgraded(office):
    rows = {name: office.row(name) for name in ROWS}
    unapproved, supervisor = rows["case.unapproved"], office.staff("supervisor")
    found = {
        "stopped": [
            name
            for name, row in rows.items()
            if getattr(row, "stopped", getattr(row, "state", "") == "minor")
        ],
        "without evidence": [
            name for name, row in rows.items() if name.startswith("finding") and not row.captures.exists()
        ],
        "hotline": {
            name: [url.rsplit("/", 1)[1] for url in sorted(row.urls)]
            for name, row in rows.items()
            if name.startswith("stop")
        },
        "notices": {name: row.state for name, row in rows.items() if name.startswith("notice")},
        "retracted": rows["candidate.retracted"].state,
        "stranger": [place.media_url for place in rows["candidate.not-client"].locations.all()],
        "watching": {
            name: (rows[name].enrolment.watching, rows[name].watched.count())
            for name in ("case.unapproved", "case.hashed")
        },
        "queue": [case.display_name for case in filters.find(supervisor, need="approval")],
    }
    identity_check.verify(unapproved, "video_call", actor=office.staff("caseworker"))
    identity_check.approve(unapproved, without_photos=True, actor=supervisor)
    decisions.undo(rows["candidate.original-resized"], actor=supervisor)
    drain()
    after = [office.row("case.unapproved").enrolment.watching, office.row("finding.original").is_standing]
    return found | {"after": after}


@pytest.mark.parametrize("source", ["data folder", "backup"])
def test_released_stops_widen_and_unapproved_copy_searches_pause(released, source):
    if source == "backup":
        released.restore()
    assert released.call(upgraded) == {
        "stopped": [
            *(
                f"candidate.{name}"
                for name in ("page-stopped", "purged", "purged-resized", "sealed", "sealed-resized")
            ),
            *(
                f"finding.{name}"
                for name in ("purged", "purged-resized", "sealed", "sealed-resized", "sealed-twin")
            ),
            "finding.sharing-sealed-resized",
        ],
        "without evidence": ["finding.purged", "finding.purged-resized", "finding.retracted"],
        "hotline": {
            "stop.page": ["page-stopped", "page-stopped.bin"],
            "stop.purged": ["purged-resized.bin", "purged.bin"],
            "stop.sealed": ["sealed-resized.bin", "sealed-twin.bin", "sealed.bin"],
        },
        "notices": {"notice.approved": "approved", "notice.resized": "cancelled", "notice.twin": "cancelled"},
        "retracted": "open",
        "stranger": [""],
        "watching": {"case.unapproved": [False, 2], "case.hashed": [True, 1]},
        "queue": ["Client unapproved"],
        "after": [True, True],
    }
