"""`protection demo`, from a wheel and from outside the checkout."""

import re
import subprocess
import sys
import zipfile

import httpx
import pytest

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
        assert browser.get("/static/protection.css").is_success
        with Site() as other:
            answer = submit(browser, browser.get("/sources/new/"), url=other.url("/"), reason="A test")
            assert "may fetch only its practice site" in answer.text
            assert other.requests == []
    finally:
        demo.stop()
    assert not (tmp_path / "data").exists()
    assert list((tmp_path / "tmp").iterdir()) == []


def test_without_the_models_the_portal_starts_and_says_which_files_go_where(tmp_path):
    empty = {
        "PROTECTION_MODEL_DIR": str(tmp_path / "models"),
        "PROTECTION_CACHE_DIR": str(tmp_path / "cache"),
    }
    demo = Program([*MANAGE, "demo", "--port", "0"], tmp_path, embedded_environment(tmp_path, **empty))
    try:
        demo.said("Casework is available")
        cases = signed_in(demo, "caseworker").get("/cases/").text
    finally:
        demo.stop()
    assert "Practice client A" in cases
    for text in (cases, demo.log.read_text()):
        assert str(tmp_path / "models") in text
        assert all(name in text for _repository, name, _digest in material.PUBLISHED)


def test_from_ones_own_photos_each_client_keeps_one_back_for_the_gallery(tmp_path):
    for person, photos in (("a", 5), ("b", 2), ("c", 1)):
        (tmp_path / person).mkdir()
        for take in range(photos):
            (tmp_path / person / f"{take}.jpg").write_bytes(portrait(ord(person), take, size=(64, 64)))
    people = clients.from_folder(tmp_path)
    assert ([len(given) for given in people.clients], len(people.posted)) == ([3, 1], 4)
    with pytest.raises(Refused, match="unusable_folder"):
        clients.from_folder(tmp_path / "c")
