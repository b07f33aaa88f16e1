"""What staff write into a notice: which answers may not stand there, and which are kept for the next one."""

from collections.abc import Mapping
from typing import Any

from cases.identity import names
from cases.models import Case, ConsentKind
from takedowns import routes
from takedowns.models import KeptAnswers, Notice
from takedowns.routes import ROUTES, Part, Route
from takedowns.routes.route import CLIENT_NAME, COMMENT, LAWYER_CONTACT, SIGNATORY


def _parts_of_names(notice: Notice) -> list[str]:
    """The uploader knows the client, so a Japanese family or given name is enough."""
    whole = [notice.answers.get(CLIENT_NAME.key) or "", *names.signed(notice.case)]
    return [*whole, *(part for name in whole if not name.isascii() for part in name.split())]


def _gives_away(notice: Notice, part: Part, text: str, *, is_named: bool) -> bool:
    if part.reaches_uploader:
        return names.occur_in([*names.with_terms(notice.case), *_parts_of_names(notice)], text)
    if is_named or part.identifies:
        return not is_named
    # Whoever signs may share a family name or a town with the client.
    known = names.of if part in (SIGNATORY, LAWYER_CONTACT) else names.with_terms
    return names.occur_in(known(notice.case), text)


def _is_named(notice: Notice) -> bool:
    return routes.get(notice.route).names_client(notice.signer) and notice.case.has_consent(
        ConsentKind.NAMING
    )


def would_identify(notice: Notice, text: str) -> bool:
    """Of words that follow the notice. They are held to the rule for its comment."""
    return _gives_away(notice, COMMENT, text, is_named=_is_named(notice))


def identifying(notice: Notice) -> list[Part]:
    """The parts whose answers say who the client is, where they may not."""
    route, is_named = routes.get(notice.route), _is_named(notice)
    written = (part for part in route.parts(notice.signer) if part.is_text and notice.answers.get(part.key))
    return [
        part for part in written if _gives_away(notice, part, notice.answers[part.key], is_named=is_named)
    ]


def carry_into(notice: Notice, earlier: Mapping[str, Any]) -> None:
    """Fills its gaps, in memory. An answer that has become too telling meanwhile is left out."""
    parts = routes.get(notice.route).parts(notice.signer)
    carried = {
        part.key: earlier[part.key]
        for part in parts
        if part.key in earlier and not part.attests and _is_blank(part, notice.answers.get(part.key))
    }
    notice.answers = notice.answers | carried
    for part in identifying(notice) if carried else ():
        if part.key in carried:
            del notice.answers[part.key]


def _is_blank(part: Part, answer: Any) -> bool:
    return answer is None if part.kind is routes.PartKind.OPTION else not answer


def is_missing(part: Part, answers: Mapping[str, Any]) -> bool:
    is_needed = part.required and (not part.only_if or bool(answers.get(part.only_if)))
    return is_needed and _is_blank(part, answers.get(part.key))


def keepable(route: Route, signer: str) -> list[Part]:
    return [part for part in route.parts(signer) if not part.attests and part != COMMENT]


def sharing(route: Route) -> list[str]:
    """The routes that have the same answers as this one."""
    return [each.id for each in ROUTES.values() if each.answers_name == route.answers_name]


def kept(case: Case, route: Route) -> dict[str, Any]:
    row = KeptAnswers.objects.filter(case=case, route=route.answers_name).first()
    return dict(row.answers) if row else {}


def keep(case: Case, route: Route, signer: str, changes: Mapping[str, Any]) -> bool:
    """For a case that the caller holds. Says whether that changed anything."""
    before, parts = kept(case, route), [part for part in keepable(route, signer) if part.key in changes]
    after = before | {part.key: changes[part.key] for part in parts}
    for part in parts:
        if _is_blank(part, after[part.key]):
            del after[part.key]
    if after != before:
        KeptAnswers.objects.update_or_create(case=case, route=route.answers_name, defaults={"answers": after})
    return after != before


def forget_name(case: Case) -> None:
    """For a case that the caller holds."""
    telling = {part.key for route in ROUTES.values() for part in route.own_parts if part.identifies}
    for row in KeptAnswers.objects.filter(case=case):
        row.answers = {key: value for key, value in row.answers.items() if key not in telling}
        row.save()
