"""Judging a skill by facts: what it returns must fetch, and decode as a picture or video."""

from dataclasses import dataclass, field

from matching import engine
from matching.crawl import scratch
from matching.crawl.extraction import UnreadableDocument, decode, extract, referrers
from matching.crawl.fetching import problems
from matching.crawl.fetching.files import fetch_file
from matching.crawl.fetching.results import Problem
from matching.crawl.fetching.session import FetchSession
from matching.crawl.fetching.visitor import refuse_errors
from matching.crawl.models import Barred, key_of
from matching.crawl.skills import sandbox
from matching.vision.limits import MAX_IMAGE_BYTES
from matching.vision.results import Probe

# From each page: enough to catch wrong addresses, at a polite cost.
CHECKED_FILES = 3


@dataclass(frozen=True)
class Sample:
    url: str
    text: str
    known: frozenset[str]  # what is found without a skill
    cookies: str = ""


@dataclass(frozen=True)
class Trial:
    """A skill's result on one page. It is stored as JSON, under these names."""

    url: str
    found: int = 0
    checked: dict[str, str] = field(default_factory=dict)  # address: a problem's code, or "" if it works
    error: str = ""

    @property
    def explained(self) -> list[tuple[str, str]]:
        return [(url, problem and problems.explain(problem)) for url, problem in self.checked.items()]

    @property
    def working(self) -> list[str]:
        return [url for url, problem in self.checked.items() if not problem]


def fetch_sample(session: FetchSession, url: str) -> Sample:
    """Raises `Problem` or `Postponed`."""
    fetcher = session.fetcher(url)
    with fetcher.open(url, {}, within=session.source.scope) as download:
        refuse_errors(download)
        body = b"".join(fetcher.chunks(download))
    try:
        known = extract(body, download.content_type, download.url).media
    except UnreadableDocument as error:
        raise Problem(error.reason) from None
    return Sample(
        download.url,
        decode(body, download.content_type, download.url)[0],
        frozenset(found.url for found in known),
        fetcher.cookies.dump(),
    )


def try_on(session: FetchSession, sample: Sample, language: str, code: str) -> Trial:
    try:
        sandbox.check(language, code)
        found = sandbox.run(language, code, sample.text, sample.url).media
    except sandbox.SkillError as error:
        return Trial(sample.url, error=str(error))
    new = [media.url for media in found if media.url not in sample.known]
    barred = Barred.among(map(key_of, new))
    new = [url for url in new if key_of(url) not in barred]
    spread = new[:: max(1, len(new) // CHECKED_FILES)][:CHECKED_FILES]
    return Trial(sample.url, len(new), {url: _problem_with(session, url, sample) for url in spread})


def passed(trials: list[Trial]) -> bool:
    """It must not crash, most pages must give files of their own, and nearly all checked must work."""
    checked = [problem for trial in trials for problem in trial.checked.values()]
    distinct = {tuple(trial.working) for trial in trials if trial.working}
    sound = not any(trial.error for trial in trials)
    return sound and 2 * len(distinct) > len(trials) and checked.count("") >= 0.8 * len(checked)


def _problem_with(session: FetchSession, url: str, sample: Sample) -> str:
    fetcher = session.fetcher(url)
    fetcher.cookies.load(sample.cookies)
    try:
        file = fetch_file(fetcher, url, referrers.referer(sample.url, url), video_bytes=MAX_IMAGE_BYTES)
    except Problem as problem:
        return str(problem.code)
    try:
        # The start of a long video may lack its index, so there the first bytes must do.
        if file.cut_short or isinstance(
            engine.analyser().probe(scratch.store().read(file.name, file.size)), Probe
        ):
            return ""
        return "not_media"
    finally:
        scratch.store().delete([(file.name, file.size)])
