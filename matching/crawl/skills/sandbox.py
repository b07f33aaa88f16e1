"""Runs a skill on one page. A skill gets text and gives addresses; it can do nothing else."""

import ast
import atexit
import base64
import functools
import html
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urljoin

import pydantic_monty

from matching.crawl.extraction import Extraction, Found, MediaKind, UnreadableDocument, normalise
from matching.crawl.extraction.normalisation import kind_by_name
from matching.crawl.extraction.sandbox.pool import select
from matching.crawl.models import Skill

MAX_CODE_LENGTH = 20_000
MAX_RESULTS = 5000
SECONDS = 2.0
# Room for the largest page, and a few copies of it.
MEMORY_BYTES = 128 << 20
# What one run may have copied into the sandbox by `texts` and `attributes`.
MAX_COPIED_CHARACTERS = 32 << 20
IMPORTS = ("re", "json")


class SkillError(Exception):
    """Its text is for the skill's author, and may quote the page."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"{kind}: {detail}"[:400].replace("\0", ""))


def check(language: str, code: str) -> None:
    """Raises `SkillError` for what is wrong on any page."""
    if not code.strip() or len(code) > MAX_CODE_LENGTH:
        raise SkillError("SyntaxError", f"the code must have 1 to {MAX_CODE_LENGTH} characters")
    if language == Skill.Language.CSS:
        _by_selectors(code, _Toolbox("<p></p>", "https://example.invalid/"))
        return
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise SkillError("SyntaxError", str(error)) from None
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in [node.module] if isinstance(node, ast.ImportFrom) else names:
            if name not in IMPORTS:
                raise SkillError("ImportError", f"only re and json may be imported, not {name}")
    if not any(isinstance(node, ast.FunctionDef) and node.name == "extract" for node in tree.body):
        raise SkillError("NameError", "define extract(html, url)")


def run(language: str, code: str, text: str, url: str) -> Extraction:
    tools = _Toolbox(text, url)
    result = (
        _by_selectors(code, tools) if language == Skill.Language.CSS else _in_sandbox(code, text, url, tools)
    )
    media, links = (
        (result.get("media", []), result.get("links", [])) if isinstance(result, dict) else (result, [])
    )
    files = (normalise(reference, url) for reference in _strings(media))
    pages = (normalise(reference, url, page=True) for reference in _strings(links))
    return Extraction(
        media=tuple(
            Found(file, kind_by_name(file) or MediaKind.IMAGE) for file in dict.fromkeys(files) if file
        ),
        links=tuple(filter(None, pages)),
    )


def _strings(value: object) -> list[str]:
    if not isinstance(value, list | tuple) or not all(isinstance(item, str | None) for item in value):
        raise SkillError("TypeError", "extract must return a list of strings")
    return [item for item in value[:MAX_RESULTS] if item]


def _by_selectors(code: str, tools: "_Toolbox") -> list[str]:
    """Each line is a selector and the attribute that holds the address: `div.photo @data-full`."""
    found = []
    for line in filter(str.strip, code.splitlines()):
        selector, mark, name = line.rpartition("@")
        if not mark or not name.strip():
            raise SkillError("SyntaxError", f"no @attribute at the end of: {line}")
        try:
            found += tools.attributes(selector.strip(), name.strip())
        except (ValueError, TimeoutError) as error:
            raise SkillError(type(error).__name__, str(error)) from None
    return found


@functools.cache
def _pool() -> pydantic_monty.Monty:
    pool = pydantic_monty.Monty(max_processes=2, request_timeout=5 * SECONDS).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool


def _in_sandbox(code: str, text: str, url: str, tools: "_Toolbox") -> Any:
    limits = pydantic_monty.ResourceLimits(
        max_feed_duration_secs=SECONDS,
        max_memory=MEMORY_BYTES,
        max_suspensions=4 * MAX_RESULTS,
        max_total_sleep_secs=0,
    )
    try:
        with _pool().checkout(limits=limits) as session:
            return session.feed_run(
                f"import re, json; _page = (html, url)\n{code}\nextract(*_page)",
                inputs={"html": text, "url": url},
                external_lookup=tools.functions(),
                print_callback=lambda _stream, _text: None,
            )
    except pydantic_monty.MontyError as error:
        kind, _, detail = str(error).partition(": ")
        raise SkillError(
            kind if kind.isidentifier() and len(kind) < 30 else "Error", detail or kind
        ) from None


class _Toolbox:
    """The parsing functions. They run in the process that reads documents, within one budget."""

    def __init__(self, text: str, url: str) -> None:
        self._page, self._url = text.encode(errors="replace"), url
        self._seconds_left, self._characters_left = SECONDS, MAX_COPIED_CHARACTERS

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {
            "attributes": self.attributes,
            "texts": self.texts,
            "b64decode": lambda text: base64.urlsafe_b64decode(f"{text}===").decode("utf-8", "replace"),
            "unquote": lambda text: unquote(text),
            "unescape": lambda text: html.unescape(text),
            "urljoin": lambda base, reference: urljoin(base, reference),
        }

    def attributes(self, selector: str, name: str) -> list[str]:
        return self._collect(selector, str(name))

    def texts(self, selector: str) -> list[str]:
        return self._collect(selector, None)

    def _collect(self, selector: str, attribute: str | None) -> list[str]:
        # One selector cannot be interrupted, and each of these multiplies its cost by the page's size.
        if (
            len(selector) > 200
            or selector.lower().count(":has") + selector.count("~") > 1
            or "\\" in selector
        ):
            raise ValueError("the selector is too complex")
        started = time.thread_time()
        try:
            values, seconds = select(
                self._page, self._url, selector, attribute, MAX_RESULTS, self._characters_left
            )
        except UnreadableDocument as error:
            if error.reason == "bad_selector":
                raise ValueError(f"not a CSS selector: {selector}") from None
            raise TimeoutError("too much selecting") from None
        self._characters_left -= sum(map(len, values))
        self._seconds_left -= seconds + time.thread_time() - started
        if self._seconds_left < 0 or self._characters_left < 0:
            raise TimeoutError("too much selecting")
        return values
