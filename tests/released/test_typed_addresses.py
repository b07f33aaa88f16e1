"""Addresses that the release stored are recognised when they are typed again."""

from matching.crawl.models import Source
from matching.crawl.sources import approvals
from takedowns.findings import actions, imports


def typed_again(office):
    finding, actor = office.row("finding.original"), office.staff("supervisor")
    page, file = finding.page_url, finding.media_url
    text = f"URL,Image URL\n{page},{file}\n{page}#p101,{file}\n（{page}）です,"
    lines = imports.lines_of(imports.preview(finding.case, text, actor=actor))
    source = Source.objects.filter(state=Source.State.ACTIVE).first()
    return {
        "outcomes": [line.outcome for line in lines],
        "same finding": actions.add(finding.case, f"{page}#p101", file, actor=actor) == finding,
        "same source": approvals.checked_address(f"<{source.url}#top>") == source.url,
    }


def test_a_list_that_the_release_imported_adds_nothing_again(released):
    assert released.call(typed_again) == {
        "outcomes": ["heading", *["known"] * 3],
        "same finding": True,
        "same source": True,
    }
