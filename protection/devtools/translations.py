"""Keeps the Japanese catalogues in step with the source, without the gettext programs.

Each app has one catalogue, for its Python files and for `templates/<app label>/`. Files that belong to
no other app go into the catalogue of `protection`.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile
from django.utils.translation import template

ROOT = Path(__file__).resolve().parents[2]
LANGUAGE = "ja"
APPS = {
    "crawl": "matching/crawl",
    "staff": "protection/staff",
    "organisation": "protection/organisation",
    "operations": "protection/operations",
    "cases": "cases",
    "matching": "matching",
    "takedowns": "takedowns",
    "protection": "protection",
}
# Templates that override django-allauth's must lie under its own names.
TEMPLATE_OWNERS = {"account": "staff", "allauth": "staff", "mfa": "staff", "client": "cases"}
KEYWORDS = {
    **dict.fromkeys(["_", "gettext", "gettext_lazy", "gettext_noop"]),
    **dict.fromkeys(["ngettext", "ngettext_lazy"], (1, 2)),
    **dict.fromkeys(["pgettext", "pgettext_lazy"], ((1, "c"), 2)),
    **dict.fromkeys(["npgettext", "npgettext_lazy"], ((1, "c"), 2, 3)),
}


@dataclass(frozen=True)
class Catalogue:
    label: str

    @property
    def file(self) -> Path:
        return ROOT / APPS[self.label] / "locale" / LANGUAGE / "LC_MESSAGES" / "django.po"

    def _sources(self) -> Iterator[str]:
        for path in sorted((ROOT / APPS[self.label]).rglob("*.py")):
            if next(label for label, app in APPS.items() if path.is_relative_to(ROOT / app)) == self.label:
                yield path.read_text(encoding="utf-8")
        for path in sorted((ROOT / "templates").rglob("*")):
            folder = path.relative_to(ROOT / "templates").parts[0]
            owner = TEMPLATE_OWNERS.get(folder, folder if folder in APPS else "protection")
            if owner == self.label and path.suffix in (".html", ".txt"):
                # Indentation is dropped because the result is tokenised as Python.
                lines = template.templatize(path.read_text(encoding="utf-8"), origin=str(path)).splitlines()
                yield "\n".join(line.lstrip() for line in lines)

    def stored(self) -> Catalog:
        return pofile.read_po(io.BytesIO(self.file.read_bytes() if self.file.exists() else b""), LANGUAGE)

    def current(self) -> Catalog:
        """The messages that the source uses now, with the translations that are stored."""
        stored, current = self.stored(), Catalog(LANGUAGE, fuzzy=False)
        for source in self._sources():
            for _line, text, _notes, context in extract.extract(
                "python", io.BytesIO(source.encode()), KEYWORDS
            ):
                known = stored.get(text, context)
                current.add(text, known.string if known else "", context=context)
        return current

    def save(self, catalog: Catalog) -> None:
        if not len(catalog):
            return
        body = io.BytesIO()
        pofile.write_po(body, catalog, width=0, omit_header=True, no_location=True, sort_output=True)
        headers = [
            "Content-Type: text/plain; charset=UTF-8",
            "Language: ja",
            "Plural-Forms: nplurals=1; plural=0;",
        ]
        head = 'msgid ""\nmsgstr ""\n' + "".join(f'"{header}\\n"\n' for header in headers)
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(f"{head}\n".encode() + body.getvalue().rstrip() + b"\n")
        self.compile()

    def compile(self) -> None:
        if self.file.exists():
            with self.file.with_suffix(".mo").open("wb") as compiled:
                mofile.write_mo(compiled, self.stored())


def faults(catalog: Catalog) -> list[str]:
    """Messages with no translation, or whose translation has other placeholders."""
    untranslated = [
        f"untranslated: {message.id!r}"
        for message in catalog
        if message.id and not (message.string and all(message.string))
    ]
    return untranslated + [f"{errors[0]}: {message.id!r}" for message, errors in catalog.check()]
