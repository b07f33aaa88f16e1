"""Help: the caseworker's guide from `docs/`, in the reader's language."""

import re
from dataclasses import dataclass
from functools import cache

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from protection.staff.roles import ANY_ROLE
from protection.staff.signin.access_control import StaffRequest, allow

FILES = {"en": "guide.md", "ja": "guide.ja.md"}
# A heading carries the name by which pages link to it, which is the same in each language.
_SECTION = re.compile(r'^## (.+?) <a id="([\w-]+)"></a>\n', re.MULTILINE)
# The rest of the manual is not in the portal, so a link to it keeps only its words.
_TO_ANOTHER_FILE = re.compile(r"\[([^]]+)]\([^)#][^)]*\)")


@dataclass(frozen=True)
class GuideSection:
    name: str
    title: str
    html: SafeString


@cache
def sections(language: str) -> list[GuideSection]:
    """What stands before the first is for those who read the file itself."""
    from markdown_it import MarkdownIt  # few requests need it, and it is slow to load

    text = (settings.ASSETS_DIR / "docs" / "caseworker" / FILES[language]).read_text(encoding="utf-8")
    _before, *parts = _SECTION.split(_TO_ANOTHER_FILE.sub(r"\1", text))
    markdown = MarkdownIt(options_update={"html": False}).enable("table")
    return [
        GuideSection(name, title, mark_safe(markdown.render(body)))
        for title, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


@allow(*ANY_ROLE)
def page(request: StaffRequest) -> HttpResponse:
    return render(request, "portal/help.html", {"sections": sections(get_language())})
