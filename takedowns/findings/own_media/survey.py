"""A check's look at the files of a page on which nothing has been confirmed yet."""

import time
from dataclasses import dataclass, field, replace

from cases import minors
from matching.interface import SMALLEST_SIDE, Appraisal, Appraiser, Clarity, catch_file, content_hash, draw
from protection.core import links
from takedowns.checks import redirects
from takedowns.checks.fetching import Fetched, ResponseKind
from takedowns.checks.likeness import Comparer, Likeness
from takedowns.checks.page_visit import PageVisit
from takedowns.checks.verdict import Verdict
from takedowns.findings.own_media import discovery, ranking
from takedowns.findings.own_media.discovery import Standing
from takedowns.models import Finding, Reason, SuggestedMedia
from takedowns.models.desk.suggested_media import Resemblance
from takedowns.models.memory import Memory
from takedowns.sites.url_keys import url_key

MAX_FILES = 200
# What is not reached in this time is left to the next check.
SECONDS = 240
THUMBNAIL_SIDE = 96
Form = SuggestedMedia.Form


@dataclass
class Survey:
    rows: list[SuggestedMedia] = field(default_factory=list)
    # Every file that the page was ever known to have as its own has gone, and it has no other.
    is_emptied: bool = False
    # Why one of them could be neither seen nor called gone.
    doubt: Reason | None = None


def applies(verdict: Verdict) -> bool:
    return (
        not verdict.memory.has_hash
        and verdict.reason in (Reason.NO_HASH, Reason.UNPICKED)
        and not verdict.to_render
    )


def _resemblance(appraisal: Appraisal, appraiser: Appraiser) -> Resemblance:
    if appraisal.has_clear_faces and appraiser.can_compare_faces and not appraisal.shows_client:
        return Resemblance.OTHER_FACES
    if appraisal.is_copy:
        return Resemblance.COPY
    return Resemblance.FACE if appraisal.shows_client else Resemblance.NOT_KNOWN


def _compared_with(appraisal: Appraisal, appraiser: Appraiser) -> str | None:
    if appraisal.has_clear_faces is False:
        return None
    return appraiser.mark if appraisal.has_clear_faces and appraiser.can_compare_faces else ""


class _Surveyor:
    def __init__(self, finding: Finding, visit: PageVisit) -> None:
        self._finding, self._visit, self._appraiser = finding, visit, Appraiser(finding.case)
        self._known = {row.media_key: row for row in finding.suggested_media.all()}
        self._by_content = {row.content_key: row for row in self._known.values()}
        self._deadline = time.monotonic() + SECONDS
        self.survey = Survey()

    def run(self) -> Survey:
        found = {} if self._finding.media_url else discovery.own_files(self._visit, self._finding.page_url)
        stopped = minors.stopped_among(found)
        for url, standing in list(found.items())[:MAX_FILES]:
            if url_key(url) not in self._known and url not in stopped and self._has_time():
                self._meet(url, standing)
        for row in self._known.values():
            if row not in self.survey.rows and row.chosen is not False and self._has_time():
                self._meet_again(row)
        self.survey.is_emptied = self._is_emptied()
        return self.survey

    def _has_time(self) -> bool:
        if time.monotonic() > self._deadline:
            self.survey.doubt = Reason.TOO_MANY
        return self.survey.doubt is not Reason.TOO_MANY

    def _meet(self, url: str, standing: Standing) -> None:
        file = (
            self._visit.aside(links.without_anchor(url))
            if standing is Standing.LINK
            else self._visit.file(url)
        )
        if file.answer is ResponseKind.DOCUMENT and standing is Standing.SHOWN:
            url = discovery.behind_viewer(self._visit, url)
            if not url or url_key(url) in self._known:
                return
            file = self._visit.file(url)
        if file.answer is ResponseKind.GONE or any(row.url == url for row in self.survey.rows):
            return
        # A link that is signed anew at every visit is still the one file.
        same = self._by_content.get(content_hash(file.digest)) if file.is_media else None
        row = same or SuggestedMedia(case_id=self._finding.case_id, finding=self._finding, form=Form.PICTURE)
        if row in self.survey.rows:
            return
        row.url, row.media_key, row.is_gone = url, url_key(url), False
        if same:
            self.survey.rows.append(row)
            return
        row.content_key, row.is_teaser = row.media_key, standing is Standing.TEASER
        row.is_on_home = url in discovery.on_home_page(self._visit)
        row.form = Form.LOCKER if standing is Standing.LINK else row.form
        row.compared_with = None if standing is Standing.LINK else ""
        if not file.is_media or self._describe(row, file):
            self.survey.rows.append(row)
            self._by_content[row.content_key] = row

    def _describe(self, row: SuggestedMedia, file: Fetched) -> bool:
        """False for what is no picture of anybody, or may show a minor."""
        is_video = file.answer is ResponseKind.VIDEO
        if catch_file(row.case_id, file.body, is_video=is_video, url=row.url):
            return False
        appraisal = self._appraiser.appraise(file.body, is_video=is_video)
        if appraisal is None or 0 < appraisal.traits.side < SMALLEST_SIDE:
            return False
        row.form, row.content_key = Form.VIDEO if is_video else Form.PICTURE, content_hash(file.digest)
        row.resemblance = _resemblance(appraisal, self._appraiser)
        row.compared_with = _compared_with(appraisal, self._appraiser)
        row.thumbnail = draw(file.body, Clarity.BLURRED, is_video=is_video, max_side=THUMBNAIL_SIDE)
        if not redirects.to_another_name(file):  # which may be the host's stand-in for a deleted picture
            memory = Memory(side=appraisal.traits.side, video=is_video)
            row.memory = memory.knowing(appraisal.traits.fingerprints, file.digest).dump()
        return True

    def _meet_again(self, row: SuggestedMedia) -> None:
        is_link, memory = row.form == Form.LOCKER, Memory.load(row.memory)
        file = self._visit.aside(links.without_anchor(row.url)) if is_link else self._visit.file(row.url)
        if file.answer is ResponseKind.GONE or file.sent_home:
            row.is_gone = True
        elif file.is_media and memory.has_hash:
            row.is_gone = Comparer(memory, lambda: None).compare(file)[0] is Likeness.OTHER
        elif file.doubt:
            self.survey.doubt = self.survey.doubt or (file.doubt if row.is_gone else None)
        else:
            row.is_gone = not is_link and not file.is_media
        is_stale = row.compared_with not in (None, self._appraiser.mark) or not row.thumbnail
        if (
            file.is_media
            and not row.is_gone
            and row.chosen is None
            and is_stale
            and not self._describe(row, file)
        ):
            row.is_gone = True
        self.survey.rows.append(row)

    def _is_emptied(self) -> bool:
        rows = [row for row in self.survey.rows if row.chosen is not False]
        # A page that has gone, of which staff dismissed every file, leaves nothing either.
        has_gone = bool(self._known) and self._visit.page.answer is ResponseKind.GONE
        if not (has_gone or any(row.is_gone for row in rows)) or self.survey.doubt is Reason.TOO_MANY:
            return False
        site = self._finding.site_key
        repeats = ranking.repetition(self._finding.case.suggested_media.filter(finding__site_key=site))
        own = [
            row for row in rows if row.chosen or not (row.is_teaser or row.is_on_home or repeats(site, row))
        ]
        return (has_gone or bool(own)) and all(row.is_gone for row in own)


def take(finding: Finding, visit: PageVisit) -> Survey:
    """Call it outside any transaction."""
    return _Surveyor(finding, visit).run()


def allowing_for(verdict: Verdict, survey: Survey) -> Verdict:
    """Nobody has said which file is the client's, so it is for a person to call the page removed."""
    if not survey.is_emptied:
        return verdict
    return replace(verdict, reason=survey.doubt or Reason.PROBABLY_REMOVED, sighting=(), shown_at=())


def store(finding: Finding, survey: Survey) -> None:
    """For a case that the caller holds. What staff decided meanwhile stands."""
    decided = dict(finding.suggested_media.exclude(chosen=None).values_list("pk", "chosen"))
    for row in survey.rows:
        row.chosen = decided.get(row.pk)
        if row.is_gone or row.chosen is not None:
            row.thumbnail = None
        row.save()
