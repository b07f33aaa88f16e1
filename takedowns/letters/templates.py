"""Templates. They are plain text with two marks, so that one that staff edit cannot run code.

The first line is the subject. `{{name}}` stands for a value, and a line whose values are all empty is left
out. A line that starts with `[condition]` appears only when the condition holds.
"""

import functools
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from protection.audit import chain as audit
from protection.core.languages import check_language
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from takedowns.models import Step, Wording
from takedowns.models.notices import ROUND_OF, ROUNDS
from takedowns.routes.catalogue import ROUTES
from takedowns.routes.route import PartKind, Signer

# The sentences that say why we write to this recipient now, which every route's template takes in.
BACKGROUND = "background"
NAMES = (*ROUTES, BACKGROUND)
MAX_CHARACTERS = 20_000
COMMON_VALUES = ("reference", "date", "recipient", "urls", "sender", "contact", "organisation", BACKGROUND)
EARLIER_VALUES = ("earlier_date", "earlier_reference")
PERSONAL_DETAILS = "personal_details"
COMMON_CONDITIONS = (
    *Signer.values,
    "agent",
    *(f"to_{step}" for step in Step),
    *(f"first_to_{step}" for steps in ROUNDS[ROUND_OF[Step.HOST] :] for step in steps),
    *("reappeared", "no_recipient", "own_channel", PERSONAL_DETAILS),
    *("after_ledger", "after_undated"),
)

_FOLDER = Path(__file__).with_name("wordings")
_VALUE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_CONDITION = re.compile(r"^\[([a-z_]+)\] ?", re.M)


@functools.cache
def _built_in() -> dict[tuple[str, str], str]:
    files = {(file.name.split(".")[0], file.name.split(".")[1]): file for file in _FOLDER.glob("*.txt")}
    texts = {key: file.read_text(encoding="utf-8") for key, file in sorted(files.items())}
    # Both search engines ask for the same statements.
    engines = {key[1]: text for key, text in texts.items() if key[0] == "search"}
    texts |= {(name, language): text for name in ("google", "bing") for language, text in engines.items()}
    return {key: text for key, text in texts.items() if key[0] in NAMES}


def is_built_in(name: str, language: str) -> bool:
    return (name, language) in _built_in()


class Library:
    """The templates as they stand now: the organisation's own over the built-in ones."""

    def __init__(self) -> None:
        self.own = {(row.name, row.language): row.text for row in Wording.objects.all()}
        self._texts = _built_in() | self.own

    def languages(self, name: str) -> list[str]:
        return [language for known, language in self._texts if known == name]

    def text(self, name: str, language: str) -> str:
        """A draft outlives the template of its language, and is then in the route's first one."""
        return self._texts.get((name, language)) or self._texts[name, self.languages(name)[0]]

    def background(self, language: str) -> str:
        """One of the organisation's that does not ask for the removal of personal details gains that line."""
        text, mark = self.text(BACKGROUND, language), f"[{PERSONAL_DETAILS}]"
        built_in = _built_in().get((BACKGROUND, language)) or _built_in()[BACKGROUND, "en"]
        return text if mark in text else f"{text}\n{built_in[built_in.index(mark) :]}"


def fill(text: str, values: Mapping[str, str], conditions: Collection[str]) -> str:
    lines = []
    for line in text.splitlines():
        if condition := _CONDITION.match(line):
            if condition[1] not in conditions:
                continue
            line = line[condition.end() :]
        used = [values.get(name, "") for name in _VALUE.findall(line)]
        if any(used) or not used:
            lines.append(_VALUE.sub(lambda mark: values.get(mark[1], ""), line).rstrip())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def vocabulary(name: str) -> tuple[list[str], list[str]]:
    """The values and the conditions that a template may use."""
    if name == BACKGROUND:
        return list(EARLIER_VALUES), list(COMMON_CONDITIONS)
    route = ROUTES[name]
    parts = {part.key: part for signer in route.signers for part in route.parts(signer)}.values()
    values = [*COMMON_VALUES, "signature", *(part.key for part in parts if part.is_text)]
    options = [part.key for part in parts if part.kind is PartKind.OPTION]
    choices = [f"{part.key}_{value}" for part in parts for value, _label in part.choices]
    return values, [*COMMON_CONDITIONS, *options, *(f"not_{key}" for key in options), *choices]


def _required(name: str) -> list[str]:
    if name == BACKGROUND:
        return []
    route = ROUTES[name]
    written = [part.key for part in route.own_parts if part.is_text]
    return ["urls", "sender", "contact", *(["signature"] if route.needs_signature else []), *written]


def check(name: str, language: str, text: str) -> None:
    check_language(language)
    if not 0 < len(text.strip()) <= MAX_CHARACTERS:
        raise Refused("bad_template", _("A template has from 1 to 20,000 characters."))
    values, conditions = vocabulary(name)
    unknown = [f"{{{{{mark}}}}}" for mark in _VALUE.findall(text) if mark not in values]
    unknown += [f"[{mark}]" for mark in _CONDITION.findall(text) if mark not in conditions]
    unknown += re.findall(r"\{[{%].{0,30}", _VALUE.sub("", text))
    if unknown:
        detail = _("This route does not know these placeholders: %(marks)s") % {
            "marks": " ".join(unknown[:10])
        }
        raise Refused("unknown_mark", detail)
    body = [line for line in text.strip().splitlines()[1:] if not _CONDITION.match(line)]
    if absent := [f"{{{{{key}}}}}" for key in _required(name) if key not in _VALUE.findall("\n".join(body))]:
        detail = _("These placeholders must stand below the subject, with no condition: %(marks)s")
        raise Refused("missing_mark", detail % {"marks": " ".join(absent)})


@transaction.atomic
def save(name: str, language: str, text: str, *, actor: Staff) -> None:
    require_role(actor, Role.SUPERVISOR, Role.ADMIN)
    check(name, language, text)
    Wording.objects.update_or_create(name=name, language=language, defaults={"text": text.strip()})
    audit.record("wording.saved", actor=actor, name=name, language=language)


def _exists() -> Conflict:
    detail = _("This template already exists in that language. To change it, open it from the list.")
    return Conflict("language_exists", detail)


def require_new(name: str, language: str) -> None:
    if language.lower() in Library().languages(name):
        raise _exists()


@transaction.atomic
def add(name: str, language: str, text: str, *, actor: Staff) -> None:
    """Unlike `save`, it never replaces a template."""
    require_role(actor, Role.SUPERVISOR, Role.ADMIN)
    language = language.lower()
    require_new(name, language)
    check(name, language, text)
    try:
        Wording.objects.create(name=name, language=language, text=text.strip())
    except IntegrityError:  # a colleague added it at the same moment
        raise _exists() from None
    audit.record("wording.saved", actor=actor, name=name, language=language)


@transaction.atomic
def reset(name: str, language: str, *, actor: Staff) -> None:
    require_role(actor, Role.SUPERVISOR, Role.ADMIN)
    if Wording.objects.filter(name=name, language=language).delete()[0]:
        audit.record("wording.reset", actor=actor, name=name, language=language)
