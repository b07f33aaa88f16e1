"""`protection demo`, from a wheel and from outside the checkout."""

import re
import subprocess
import sys
import zipfile

import httpx
import pytest
from playwright.sync_api import expect

from protection.core.refusals import Refused
from protection.devtools.demo import clients
from protection.devtools.demo.drawn_people import portrait
from tests import material
from tests.sites import Site
from tests.whole.server import MANAGE, Program, embedded_environment


def signed_in(demo, name):
    origin, password = demo.said(r"Portal: +(\S+)/")[1], demo.said(r"Password: +(\S+)")[1]
    browser = httpx.Client(base_url=origin, follow_redirects=True, timeout=120, trust_env=False)
    submit(browser, browser.get("/"), login=name, password=password)
    return browser


def submit(browser, shown, **fields):
    filled = dict(re.findall(r'<input [^>]*name="(\w+)" value="([^"]*)"', shown.text))
    return browser.post(shown.url, data=filled | fields)


@pytest.fixture
def unpacked_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=material.ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    return tmp_path / "site"


def test_the_wheel_runs_the_demo_which_leaves_real_data_alone_and_nothing_behind(tmp_path, unpacked_wheel):
    environment = embedded_environment(tmp_path, PYTHONPATH=str(unpacked_wheel))
    demo = Program([sys.executable, "-m", "protection", "demo", "--port", "0"], tmp_path, environment)
    try:
        assert int(demo.said(r"waiting under Review: (\d+)")[1]) >= 12
        browser = signed_in(demo, "supervisor")
        for path in ("/", "/review/", "/intake/"):
            assert "Practice" in browser.get(path).text
        assert "練習" in browser.get("/review/", headers={"Accept-Language": "ja"}).text
        assert "holds one of the client" in browser.get("/review/all/?kind=term").text
        assert browser.get("/static/protection.css").is_success
        with Site() as other:
            answer = submit(browser, browser.get("/sources/new/"), url=other.url("/"), reason="A test")
            assert "may fetch only its practice site" in answer.text
            assert other.requests == []
    finally:
        demo.stop()
    assert not (tmp_path / "data").exists()
    assert list((tmp_path / "tmp").iterdir()) == []


def follow_the_list(page):
    """As a newcomer would. Each page of the desk leads on to the next."""

    def press(name):
        page.get_by_role("button", name=name).click()

    def expect_done(count):
        expect(page.locator("#tour .tag.good")).to_have_count(count)

    expect_done(0)
    addresses = page.locator("#tour-addresses").inner_text()
    page.locator("#tour-paste").click()
    page.get_by_label("Paste the addresses").fill(addresses)
    press("Continue")
    page.get_by_label("18 or over, in all of them").check()
    press("Add these findings")
    expect(page.locator("main [name=chosen]")).to_have_count(5)
    press("These show the client")
    expect(page.locator("main :checked[name=chosen]")).to_have_count(5)
    press("Confirm the ticked contacts")
    press("Draft notices for all sites")
    expect(page.get_by_text("abuse@blog-")).to_have_count(5)
    press("Approve and send")
    page.goto("/")
    expect_done(4)
    page.locator("#tour-replies").click()
    replies = page.get_by_role("row").filter(has_text="Practice client Z")
    expect(replies).to_have_count(4)
    replies.get_by_role("checkbox").first.check()
    press("Done, as sorted")
    page.goto("/")
    expect(page.locator("#tour")).to_contain_text("A post has gone")
    expect_done(5)
    press("Let a day pass")
    expect_done(6)
    press("Let a week pass")
    queue = page.get_by_role("row").filter(has_text="Practice client Z")
    expect(queue.filter(has_text="blog-reposts")).to_contain_text("Came back")
    expect(queue.filter(has_text="blog-ignores")).to_contain_text("Time to follow up")


def test_without_the_models_copies_are_found_and_a_newcomer_reaches_a_confirmed_removal(tmp_path, chromium):
    empty = {
        "PROTECTION_MODEL_DIR": str(tmp_path / "models"),
        "PROTECTION_CACHE_DIR": str(tmp_path / "cache"),
    }
    environment = embedded_environment(tmp_path, **empty)
    demo = Program([*MANAGE, "demo", "--port", "0"], tmp_path, environment)
    try:
        demo.said("Casework is available")
        assert int(demo.said(r"waiting under Review: (\d+)")[1]) >= 6
        browser = signed_in(demo, "caseworker")
        cases, today = browser.get("/cases/").text, browser.get("/").text
        for left_by_the_history in ("Came back", "undelivered", "New intake", "Time to follow up"):
            assert left_by_the_history in today
        context = chromium.new_context(base_url=str(browser.base_url), locale="en")
        cookies = browser.cookies.items()
        context.add_cookies(
            [{"name": name, "value": value, "url": str(browser.base_url)} for name, value in cookies]
        )
        page, errors = context.new_page(), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto("/")
        follow_the_list(page)
        assert errors == []
        (folder,) = (tmp_path / "tmp").glob("protection-practice-*")
        same_data = environment | {"PROTECTION_PRACTICE_DIR": str(folder)}
        subprocess.run([*MANAGE, "verify_audit"], env=same_data, check=True, capture_output=True)
    finally:
        demo.stop()
    assert "Practice client A" in cases
    for text in (cases, demo.log.read_text()):
        assert str(tmp_path / "models") in text
        assert all(name in text for _repository, name, _digest in material.PUBLISHED)
    assert "ERROR" not in demo.log.read_text()


def test_from_ones_own_photos_each_client_keeps_one_back_for_the_gallery(tmp_path):
    for person, photos in (("a", 5), ("b", 2), ("c", 1)):
        (tmp_path / person).mkdir()
        for take in range(photos):
            (tmp_path / person / f"{take}.jpg").write_bytes(portrait(ord(person), take, size=(64, 64)))
    people = clients.from_folder(tmp_path)
    assert ([len(given) for given in people.clients], len(people.posted)) == ([3, 1], 4)
    with pytest.raises(Refused, match="unusable_folder"):
        clients.from_folder(tmp_path / "c")
