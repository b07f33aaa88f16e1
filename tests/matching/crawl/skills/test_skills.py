import base64
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from matching.crawl.models import Skill
from matching.crawl.skills import endpoint, monitoring, sandbox
from matching.crawl.sources import skill_versions
from protection.core.refusals import Conflict, Forbidden, Refused
from protection.jobs.models import Job, Lease
from tests.matching.crawl.crawling import crawl, fetched, picture, scan_again, settle
from tests.sites import Reply, Site, page

GOOD = 'def extract(html, url):\n    return [b64decode(k) for k in attributes("div.shot", "data-k")]'
WRONG = 'def extract(html, url):\n    return attributes("div.shot", "data-k")'
POSTS = 12


def post(number, name="data-k"):
    return page(f'<div class="shot" {name}="{base64.b64encode(f"/f/{number}".encode()).decode()}"></div>')


@pytest.fixture
def hidden(site):
    """A site whose pictures neither tier can find."""
    site.routes["/"] = page("".join(f'<a href="/post/{n}">post</a>' for n in range(POSTS)))
    for n in range(POSTS):
        site.routes |= {f"/post/{n}": post(n), f"/f/{n}": picture(str(n))}
    return site


@pytest.fixture
def model(settings):
    """A scripted endpoint: put its answers in `model.script`."""

    def answer(request):
        message = {"content": f"Here it is:\n```python\n{server.script.pop(0)}\n```"}
        return Reply(json.dumps({"choices": [{"message": message}]}))

    with Site({"/v1/chat/completions": answer}) as server:
        settings.SKILL_MODEL_URL = server.url("/v1")
        yield server


def run(code, text="<p id='a'>/b</p>"):
    sandbox.check("python", code)
    return sandbox.run("python", code, text, "http://site.test/")


def test_the_model_repairs_a_failing_first_attempt_and_the_approved_skill_is_reused(
    hidden, model, supervisor
):
    model.script = [WRONG, GOOD + "\n\n# Example usage:\nprint(extract(sample, url))"]
    source = crawl(hidden.url())
    skill = Skill.objects.get()
    assert (skill.state, skill.tries, skill.by_model, fetched()) == ("proposed", 2, True, {})
    conversation = json.loads(model.requests[1].body)["messages"]
    assert "http_404" in conversation[-1]["content"]
    seen = [n for n in range(POSTS) if post(n).split('"')[5] in json.dumps(conversation)]
    assert len(seen) == 1 and len(skill.trial) == 4

    skill_versions.approve(skill, actor=supervisor)
    settle()
    scan_again(source)
    assert (len(fetched()), len(model.requests), source.health) == (POSTS, 2, "good")


def test_addresses_that_are_hard_coded_or_do_not_decode_fail_after_three_tries(hidden, model, supervisor):
    hidden.routes["/broken"] = b"\xff\xd8\xff" + bytes(99)
    constant = "def extract(html, url):\n    return ['/f/1']"
    model.script = [constant, "import os", "def extract(html, url):\n    return ['/broken?' + url]"]
    source = crawl(hidden.url())
    scan_again(source)
    skill = Skill.objects.get()
    assert (skill.state, skill.tries, len(model.requests)) == ("failed", 3, 3)
    with pytest.raises(Conflict):
        skill_versions.approve(skill, actor=supervisor)


def test_a_model_that_refuses_max_tokens_and_a_temperature_is_asked_without_them(db, model):
    def answer(request):
        if name := next(
            (name for name in ("max_tokens", "temperature") if name in json.loads(request.body)), None
        ):
            return Reply(json.dumps({"error": {"message": f"Unsupported: '{name}'", "param": name}}), 400)
        return Reply(json.dumps({"choices": [{"message": {"content": "Yes"}}]}))

    model.routes["/v1/chat/completions"] = answer
    assert endpoint.ask([endpoint.ChatMessage("user", "?")]) == "Yes"
    assert "max_completion_tokens" in json.loads(model.requests[-1].body)
    model.routes["/v1/chat/completions"] = Reply("temperature, max_tokens and all else", 400)
    with pytest.raises(endpoint.NoAnswer, match="model_http_400"):
        endpoint.ask([endpoint.ChatMessage("user", "?")])


def test_a_skill_whose_trial_crashed_is_not_approved(hidden, supervisor):
    code = "def extract(html, url):\n    return [][0]"
    skill = skill_versions.propose(crawl(hidden.url()), "python", code, "/post/1", actor=supervisor)
    with pytest.raises(Conflict, match="trial_crashed"):
        skill_versions.approve(skill, actor=supervisor)


def test_the_daily_cap_puts_the_work_off(db, hidden, model, settings):
    settings.SKILL_CALLS_A_DAY, model.script = 1, [WRONG, GOOD]
    crawl(hidden.url())
    assert (len(model.requests), Skill.objects.count()) == (1, 0)
    assert Job.objects.get(name=monitoring.WRITE_JOB).died_at is None


def test_while_one_source_has_the_model_another_waits_without_holding_a_worker(db, hidden, model):
    now = timezone.now()
    lease = Lease.objects.create(stream="jobs.crawl", started_at=now, expires_at=now + timedelta(hours=1))
    Job.objects.create(name=monitoring.WRITE_JOB, queue="crawl", lease=lease.pk, due_at=None)
    crawl(hidden.url())
    assert (
        model.requests == []
        and Job.objects.get(name=monitoring.WRITE_JOB, lease=None).due_at > timezone.now()
    )


def test_no_model_is_called_until_one_is_configured(hidden, supervisor):
    source = crawl(hidden.url())
    assert not Job.objects.filter(name=monitoring.WRITE_JOB).exists()
    with pytest.raises(Refused, match="no_model"):
        skill_versions.request_from_model(source, actor=supervisor)


def test_a_hand_written_skill_needs_a_supervisor_and_is_flagged_when_its_yield_collapses(
    hidden, caseworker, supervisor
):
    source = crawl(hidden.url())
    skill = skill_versions.propose(source, "python", GOOD, "/post/1", actor=caseworker)
    assert skill.trial[0]["checked"] == {hidden.url("/f/1"): ""}
    with pytest.raises(Forbidden):
        skill_versions.approve(skill, actor=caseworker)
    skill_versions.approve(skill, actor=supervisor)
    settle()
    assert not Skill.objects.get().needs_repair
    hidden.routes |= {f"/post/{n}": post(n, "data-renamed") for n in range(POSTS)}
    scan_again(source)
    assert Skill.objects.get().needs_repair


def test_a_skill_cannot_widen_the_crawl(hidden, elsewhere, supervisor):
    source = crawl(hidden.url())
    with pytest.raises(Refused, match="outside_source"):
        skill_versions.try_out(source, "css", "p @id", elsewhere.url(), actor=supervisor)
    code = f"def extract(html, url):\n    return {{'links': ['{elsewhere.url()}', '/inner']}}"
    skill_versions.approve(
        skill_versions.propose(source, "python", code, "/", actor=supervisor), actor=supervisor
    )
    settle()
    assert hidden.hits("/inner") and elsewhere.requests == []


def test_selectors_and_parsing_functions_give_absolute_addresses():
    assert [m.url for m in sandbox.run("css", "p @id\n", "<p id='a'>", "http://site.test/").media] == [
        "http://site.test/a"
    ]
    code = "import re\ndef extract(html, url):\n    return texts('p') + re.findall('id=.(a)', html) + ['file:///x']"
    assert [m.url for m in run(code).media] == ["http://site.test/b", "http://site.test/a"]


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("import socket", "ImportError"),
        ("from pathlib import Path", "ImportError"),
        ("return [__import__('os').getcwd()]", "Error"),
        ("while True: pass", "TimeoutError"),
        ("return ['x' * 10**10]", "MemoryError"),
        ("return extract(html, url)", "RecursionError"),
        ("return 5", "TypeError"),
        ("return texts('p[')", "ValueError"),
        ("return (", "SyntaxError"),
    ],
)
def test_a_skill_that_misbehaves_ends_with_an_error(body, error, monkeypatch):
    run("def extract(html, url): return []")
    monkeypatch.setattr(sandbox, "SECONDS", 0.5)
    with pytest.raises(sandbox.SkillError, match=error):
        run(f"def extract(html, url):\n    {body}")


def test_a_skill_cannot_touch_files(tmp_path):
    (tmp_path / "own").write_text("/secret")
    for call in (f"open('{tmp_path}/own').read()", f"str(open('{tmp_path}/new', 'w').write('x'))"):
        with pytest.raises(sandbox.SkillError):
            run(f"def extract(html, url):\n    return [{call}]")
    assert not (tmp_path / "new").exists()
