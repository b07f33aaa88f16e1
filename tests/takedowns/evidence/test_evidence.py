"""Captures, picking, screenshots and packs."""

import base64
import hashlib
import io
import json
import shutil
import subprocess
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from pypdf import PdfReader

from cases.casework import lifecycle
from cases.consent import consents
from cases.models import ConsentKind
from matching.crawl.models import Source
from protection.core.refusals import Refused
from protection.jobs import ledger
from protection.vault import files, signing
from takedowns.evidence import captures, timestamps
from takedowns.evidence.packs import archive, contents, permission, verification
from takedowns.findings import actions, picking
from takedowns.models import Capture, Policy
from takedowns.notices import drafts
from tests import material
from tests.ledger import drain
from tests.sites import Reply, page
from tests.staff import api_as, portal_as
from tests.takedowns.builders import checked, clip, drafted, listed, picture, post, posted


def approved(case, caseworker, supervisor, **options):
    pack = permission.request(
        case, "Central police station", "consent", "By phone", **options, actor=caseworker
    )
    return permission.approve(pack, actor=supervisor)


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def repacked(named):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name, data in named.items():
            packed.writestr(name, data)
    return file


@pytest.fixture
def openssl(tmp_path):
    if not (shutil.which("openssl") and shutil.which("sha256sum")):
        material.absent("openssl or sha256sum is not on PATH; install OpenSSL and coreutils")
    return lambda line: subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True).stdout


def test_the_first_check_captures_page_and_file_encrypted(site, case, caseworker):
    capture = posted(site, case, caseworker).captures.get()
    source, file = captures.contents(capture)
    assert (source["status"], source["ip_address"], file["requested"]) == (
        200,
        "127.0.0.1",
        site.url("/a.jpg"),
    )
    assert ["content-type", "image/jpeg"] in [[name.lower(), value] for name, value in file["headers"]]
    assert file["sha256"] == hashlib.sha256(picture(1)).hexdigest()
    assert captures.read(capture, file["name"]) == picture(1)
    for name in files.names(case.pk):
        stored = default_storage.open(f"cases/{case.pk}/{name}").read()
        assert b"A post" not in stored and picture(1)[200:232] not in stored


def test_a_new_host_is_proposed_as_a_source_without_its_path(case, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        listed(case, "https://board.test/post/1", "https://board.test/post/2")
    assert list(Source.objects.values_list("url", "state")) == [("https://board.test/", "proposed")]


def test_a_failed_capture_never_blocks_a_notice(site, case, caseworker):
    site.routes["*"] = Reply(status=503)
    finding = checked(actions.add(case, site.url("/post"), actor=caseworker))
    assert drafts.approve(drafted([finding], caseworker), actor=caseworker).state == "approved"


def test_picked_media_become_findings_and_join_the_watch_list(site, case, caseworker):
    body = '<img src="/a.jpg"><img src="/other.jpg"><video src="/v.mp4"></video>'
    site.routes |= {
        "/post": page(body),
        "/a.jpg": picture(1),
        "/other.jpg": picture(2),
        "/v.mp4": clip(20, 3),
    }
    finding = checked(actions.add(case, site.url("/post"), actor=caseworker))
    assert finding.needs_picking and len(picking.offered(finding)) == 3
    with pytest.raises(Refused, match="not_on_page"):
        picking.pick(finding, [site.url("/elsewhere.jpg")], actor=caseworker)
    for _again in range(2):
        picking.pick(finding, [site.url("/a.jpg"), site.url("/v.mp4")], actor=caseworker)
        finding = checked(finding)
    assert finding.media_url == site.url("/a.jpg")
    assert [row.state for row in case.findings.all()] == ["live", "live"]
    assert sorted((row.is_video, bool(row.keypoints)) for row in case.watched.all()) == [
        (False, True),
        (True, False),
    ]
    assert case.watched.to_approve().count() == 2 and not case.enrolment.watching
    actions.retract(finding, actor=caseworker)
    assert case.watched.get().is_video and not finding.captures.exists()


def test_staff_see_only_a_redrawn_picture_and_never_a_stopped_one(site, case, caseworker):
    finding, portal = posted(site, case, caseworker), portal_as(caseworker)
    looks = [
        reverse("takedowns:look", args=ids) for ids in ([finding.pk], [finding.pk, finding.captures.get().pk])
    ]
    wanted = {"clarity": "blurred", "url": finding.media_url}
    for look in looks:
        assert "data:image/jpeg" in (shown := portal.post(look, wanted).text)
        assert base64.b64encode(picture(1)).decode()[-400:] not in shown
    assert "data:image" not in portal.post(looks[0], wanted | {"url": site.url("/")}).text
    actions.stop_as_minor(finding, actor=caseworker)
    site.requests.clear()
    assert not any("data:image" in portal.post(look, wanted).text for look in looks)
    assert site.requests == []


def test_a_screenshot_must_be_a_picture_and_needs_consent(api, case, caseworker):
    (finding,) = listed(case, "https://board.test/1")

    def add(data):
        return api.post(
            f"/api/v1/findings/{finding.pk}/screenshots/", {"file": SimpleUploadedFile("s.png", data)}
        )

    assert add(b"<html>").json()["code"] == "not_an_image"
    assert add(picture(1)).json()["files"][0]["sha256"] == hashlib.sha256(picture(1)).hexdigest()
    consents.withdraw(case, ConsentKind.EVIDENCE, actor=caseworker)
    assert add(picture(1)).json()["code"] == "consent_needed"
    assert not Capture.objects.exists()


def test_a_pack_needs_a_basis_and_a_second_person(api, case, caseworker, supervisor):
    listed(case, "https://board.test/1")
    packs, body = f"/api/v1/cases/{case.pk}/packs/", {"receiver": "Police", "basis": "legal_order"}
    assert api.post(packs, body, format="json").status_code == 400
    pack = f"/api/v1/packs/{api.post(packs, body | {'basis_note': 'No. 7'}, format='json').json()['id']}"
    assert [api.get(f"{pack}/1.zip").status_code, api.post(f"{pack}/approve/").status_code] == [403, 403]
    assert api_as(supervisor).post(f"{pack}/approve/").json()["parts"] == 1
    lifecycle.withdraw(case, actor=caseworker)
    assert [api.get(f"{pack}/{part}.zip").status_code for part in (1, 2)] == [200, 404]
    api.post(f"{pack}/revoke/")
    assert api.get(f"{pack}/1.zip").json()["code"] == "expired"


def test_imagery_is_left_out_unless_chosen_and_a_possible_minor_always_is(
    site, case, caseworker, supervisor, monkeypatch
):
    posted(site, case, caseworker)
    site.routes |= {"/inline": post(f"data:image/jpeg;base64,{base64.b64encode(picture(2)).decode()}")}
    site.routes["/stopped.jpg"] = picture(3)
    checked(actions.add(case, site.url("/inline"), actor=caseworker))
    actions.stop_as_minor(
        checked(actions.add(case, site.url("/stopped.jpg"), actor=caseworker)), actor=caseworker
    )
    plain = unpacked(archive.build(approved(case, caseworker, supervisor), actor=caseworker).data)
    left_out = ["findings/0001/1/2-picture.bin", "findings/0002/1/1-page-source.txt"]
    assert json.loads(plain["pack.json"])["left_out"] == left_out
    assert b"A post" in plain["findings/0001/1/1-page-source.txt"] and not set(left_out) & set(plain)
    summary = "".join(each.extract_text() for each in PdfReader(io.BytesIO(plain["summary.pdf"])).pages)
    assert hashlib.sha256(picture(1)).hexdigest() in summary and "stopped.jpg" not in summary
    assert "Client A" not in summary
    monkeypatch.setattr(contents, "PART_BYTES", 1000)
    pack = approved(case, caseworker, supervisor, with_imagery=True)
    first, second = (archive.build(pack, part, actor=caseworker).data for part in (1, 2))
    assert unpacked(first)[left_out[0]] == picture(1) and left_out[1] in unpacked(second)
    assert verification.verify(io.BytesIO(second)).key_id == signing.installation_id()
    assert contents.count_parts(pack) == 2


def test_a_pack_verifies_offline_and_any_change_shows(site, case, caseworker, supervisor, openssl, tmp_path):
    capture = posted(site, case, caseworker).captures.get()
    data = archive.build(approved(case, caseworker, supervisor), actor=caseworker).data
    (tmp_path / "pack.zip").write_bytes(data)
    zipfile.ZipFile(io.BytesIO(data)).extractall(tmp_path)
    assert [openssl(line) for line in verification.COMMANDS][-1].decode().strip() == signing.installation_id()
    call_command("verify_pack", tmp_path / "pack.zip", key=signing.installation_id())
    with pytest.raises(CommandError, match="another key"):
        call_command("verify_pack", tmp_path / "pack.zip", key="0" * 32)
    named, source = unpacked(data), "findings/0001/1/1-page-source.txt"
    first = json.loads(named["custody.json"])["entries"][0]
    assert (first["action"], first["facts"]) == (
        "evidence.captured",
        {"sha256": hashlib.sha256(capture.record).hexdigest()},
    )
    faults = {
        "changed": named | {source: b"other"},
        "added": named | {"more.txt": b""},
        "missing": {name: each for name, each in named.items() if name != source},
        "signature": named | {"manifest.sha256": named["manifest.sha256"] + b"\n"},
        "not an evidence pack": {"a.txt": b""},
    }
    for word, changed in faults.items():
        with pytest.raises(Refused) as caught:
            verification.verify(repacked(changed))
        assert word in caught.value.detail


def test_a_real_timestamp_authority_stamps_the_record(site, case, caseworker, supervisor, openssl, tmp_path):
    lines = [
        "[tsa]",
        "default_tsa=t",
        "[t]",
        "serial=serial",
        "signer_digest=sha256",
        "digests=sha256",
        "default_policy=1.2.3",
    ]
    (tmp_path / "tsa.conf").write_text("\n".join(lines))
    openssl(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert "
        "-subj /CN=tsa -addext extendedKeyUsage=critical,timeStamping"
    )

    # The signer's certificate goes first, so a shorter one after it breaks the order that DER demands.
    openssl("openssl req -x509 -newkey ed25519 -nodes -keyout other -out chain -subj /CN=a")

    def stamp(request):
        (tmp_path / "query").write_bytes(request.body)
        return openssl(
            "openssl ts -reply -config tsa.conf -queryfile query -signer cert -inkey key -chain chain"
        )

    site.routes["/tsa"] = stamp
    Policy.objects.create(pk=1, timestamp_url=site.url("/tsa"))
    posted(site, case, caseworker)
    drain("jobs.casework")
    data = archive.build(approved(case, caseworker, supervisor), actor=caseworker).data
    zipfile.ZipFile(io.BytesIO(data)).extractall(tmp_path)
    record = "findings/0001/1/record"
    assert b"OK" in openssl(f"openssl ts -verify -data {record}.json -in {record}.tsr -CAfile cert")
    assert b"/post" not in site.hits("/tsa")[0].body


@pytest.mark.parametrize(
    ("answer", "failure"),
    [(bytes.fromhex("30053003020102"), "timestamp_refused"), (b"<html>", "not_a_timestamp")],
)
def test_an_answer_that_is_no_timestamp_is_named_and_not_kept(site, case, caseworker, answer, failure):
    site.routes["/tsa"] = answer
    Policy.objects.create(pk=1, timestamp_url=site.url("/tsa"))
    capture = posted(site, case, caseworker).captures.get()
    with pytest.raises(ledger.Failed, match=failure):
        timestamps.stamp(None, case.pk, capture.pk)
    assert not case.captures.get().stamped_at
