"""The grid: a sheet of unlikely faces, for dismissing strangers in bulk."""

from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render

from matching.models import Candidate, Decision
from matching.review import exposure, queue, viewing
from matching.views import together
from matching.views.cards import REVIEWERS, awaited
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.downloads import data_uri

GRID_SIZE = 24
REFERENCES_A_GROUP = 2


@dataclass(frozen=True)
class Tile:
    """With no face and none on its way, it has left the sheet."""

    id: UUID
    crop: str = ""
    being_fetched: bool = False


@dataclass(frozen=True)
class TileGroup:
    reference: str
    references: list[str]
    tiles: list[Tile]


def _reference(faces: viewing.Faces) -> str:
    return faces.candidate.case.reference


def _groups(request: StaffRequest) -> list[TileGroup]:
    claimed = queue.claim_least_likely(request.user, GRID_SIZE)
    shown = viewing.faces(claimed, actor=request.user) if claimed else []
    fetching = awaited(faces.candidate for faces in shown)
    shown = sorted((each for each in shown if each.crop or each.candidate.pk in fetching), key=_reference)
    groups = []
    for reference, of_case in groupby(shown, _reference):
        faces = list(of_case)
        tiles = [Tile(each.candidate.pk, data_uri(each.crop), not each.crop) for each in faces]
        groups.append(
            TileGroup(reference, list(map(data_uri, faces[0].references[:REFERENCES_A_GROUP])), tiles)
        )
    return groups


def _changed_tiles(request: StaffRequest) -> HttpResponse:
    """An open sheet names its tiles, and gets only those that have changed, so that its ticks stay."""
    shown, empty = (together.ids_of(request.GET.getlist(name)) for name in ("shown", "awaited"))
    offered: dict[UUID, Candidate] = (
        queue.likely_strangers(request.user).select_related("case").in_bulk(shown | empty)
    )
    fetching = awaited(offered.values())
    with_face = {pk for pk, row in offered.items() if row.crop_file}
    arrived = [offered[pk] for pk in empty & with_face]
    faces = viewing.faces(arrived, actor=request.user) if arrived else []
    tiles = [Tile(each.candidate.pk, data_uri(each.crop)) for each in faces]
    tiles += [Tile(pk, being_fetched=pk in fetching) for pk in shown - with_face]
    tiles += [Tile(pk) for pk in empty - with_face - fetching]
    return render(request, "matching/tiles.html", {"tiles": tiles}) if tiles else HttpResponse(status=204)


@allow(*REVIEWERS)
def sheet(request: StaffRequest) -> HttpResponse:
    if request.method == "POST":
        return together.decide(request, queue.to_dismiss(request.user), Decision.NOT_CLIENT)
    if request.htmx:
        return _changed_tiles(request)
    groups = _groups(request)
    context = {
        "groups": groups,
        "awaiting": any(tile.being_fetched for group in groups for tile in group.tiles),
        "minutes": exposure.note_activity(request.user) if groups else 0,
        "last": together.last(request),
    }
    return render(request, "matching/grid.html", context)
