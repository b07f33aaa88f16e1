import json
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from matching import engine
from matching.evaluation.faces import fitting, people, report
from matching.evaluation.faces.people import Person
from matching.evaluation.faces.subjects import AnalysedPhoto, Subject
from matching.evaluation.faces.trial import STANDARD, FaceTrial
from matching.vision.faces.calibration import Calibration
from matching.vision.results import Face
from protection.devtools.demo.drawn_people import portrait, scene
from tests.matching.vision.pictures import drawn
from tests.material import evaluation_data


@pytest.fixture(autouse=True)
def _one_pool(analyser, monkeypatch):
    monkeypatch.setattr(engine, "analyser", lambda: analyser)


def linked(folder, sources):
    for source in sources:
        (folder / source.name).symlink_to(source)
    return folder


def population(seed, count):
    """People with a common bias in their vectors, as a real population has."""
    chance, subjects = np.random.default_rng(seed), []
    for number in range(count):
        rows = 0.5 + chance.standard_normal(128) + 0.6 * chance.standard_normal((6, 128))
        faces = [
            Face((0, 0, 1, 1), (), 1, 1, (row / np.linalg.norm(row)).astype(np.float32), True) for row in rows
        ]
        photos = tuple(AnalysedPhoto(Path(f"{n}.jpg"), 1, face) for n, face in enumerate(faces))
        subjects.append(Subject(Person(f"{seed}-{number}", (), {}), photos))
    return subjects


def test_a_fitted_threshold_gives_the_promised_rate_on_other_people_within_a_factor_of_two():
    calibration = fitting.fit([population(1, 300)], "test")
    strangers = FaceTrial(population(2, 700), calibration, STANDARD).strangers()
    assert strangers.comparisons == 700 * 699 * 6
    assert 50 < 1e6 * strangers.reaching(calibration.thresholds["wide"]) / strangers.comparisons < 200
    assert (
        calibration.thresholds["wide"] < calibration.thresholds["normal"] < calibration.thresholds["strict"]
    )


def test_real_people_are_found_and_strangers_are_not(analyser, shipped):
    unseen = [p for p in people.read_people(evaluation_data("faces/wild")) if p.key not in shipped.fitted_on]
    sample = [p for p in unseen if len(p.photos) == 6][:10] + [p for p in unseen if len(p.photos) == 1][:30]
    result = report.evaluate(analyser, shipped, sample, altered_probes=0, video_seconds=12, covered_probes=0)
    normal = result.sensitivities["normal"]
    assert (normal.frontal_found.of, normal.false_matches.of) == (30, 10 * 84)
    assert normal.frontal_found.count >= 29
    assert normal.false_matches.count == 0
    assert (result.video.found.count, result.video.found.of, result.video.false_candidates.count) == (3, 3, 0)


@pytest.fixture
def folder(sitters, tmp_path):
    """Fourteen people with two photos each, and their groups."""
    if sitters == "photographed":
        studio = evaluation_data("faces/studio")
        return linked(tmp_path, [studio / "groups.csv", *sorted(studio.glob("p*"))[:14]])
    for person in range(14):
        (tmp_path / f"p{person}").mkdir()
        for take in (0, 60):
            (tmp_path / f"p{person}/{take}.jpg").write_bytes(portrait(person, take))
    rows = (f"p{person},{('female', 'male')[person % 2]}" for person in range(14))
    (tmp_path / "groups.csv").write_text("\n".join(["person,gender", *rows]))
    return tmp_path


def test_a_calibration_is_fitted_on_some_people_and_reported_on_the_rest(folder, tmp_path, capsys):
    file, curve = tmp_path / "own.json", tmp_path / "curve.svg"
    call_command("calibrate", folder, output=file, share=0.7)
    assert Calibration.from_json(file.read_bytes()).people == 10
    assert "these rates are rough" in capsys.readouterr().out

    call_command("evaluate", folder, "--json", calibration=file, altered=0, covered=0)
    result = json.loads(capsys.readouterr().out)
    assert (result["people"], result["people_left_out"], result["references"]) == (4, 10, 1)
    assert result["sensitivities"]["normal"]["frontal_found"] == {"count": 4, "of": 4, "rate": 1.0}
    assert sum(row["frontal_found"]["of"] for name, row in result["groups"].items() if "gender" in name) == 4

    call_command("evaluate", folder, calibration=file, altered=1, covered=2, curve=curve)
    printed = capsys.readouterr().out
    assert all(
        words in printed
        for words in ("Rolled 345°", "Worst roll", "32 px face", "gender: ", "Mask", "trade-off")
    )
    assert "False match rate" in curve.read_text()


def test_a_photo_without_a_face_or_that_cannot_be_read_is_a_miss(analyser, shipped, tmp_path):
    files = {
        "a/1.jpg": drawn(0),
        "a/2.jpg": scene(0),
        "a/3.jpg": b"\xff\xd8\xff",
        "a/notes.txt": b"",
        "b/1.jpg": drawn(1),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    result = report.evaluate(analyser, shipped, people.read_people(tmp_path))
    found = result.sensitivities["wide"].frontal_found
    assert (result.photos, result.unreadable, found.count, found.of) == (4, 1, 0, 2)
    assert result.altered["Mirrored"].count == 0


@pytest.mark.parametrize(
    ("encoding", "separator"), [("utf-8-sig", ","), ("cp932", ","), ("utf-16", "\t"), ("utf-8", ";")]
)
def test_groups_are_read_as_spreadsheets_save_them(tmp_path, encoding, separator):
    (tmp_path / "甲").mkdir()
    (tmp_path / "甲" / "1.jpg").write_bytes(drawn())
    (tmp_path / "groups.csv").write_bytes(
        "人,年代\r\n\r\n甲, 三十代\r\n".replace(",", separator).encode(encoding)
    )
    assert people.read_people(tmp_path)[0].groups == {"年代": "三十代"}


@pytest.mark.parametrize(
    ("command", "options", "words"),
    [
        ("evaluate", {}, "two people"),
        ("evaluate", {"altered": -1}, "negative"),
        ("evaluate", {"curve": Path("curve.doc")}, ".png"),
        ("evaluate", {"calibration": Path(__file__)}, "not a calibration"),
        ("calibrate", {}, "needs 10 people"),
        ("calibrate", {"share": 2}, "--share"),
    ],
)
def test_a_mistake_gets_one_plain_message(tmp_path, command, options, words):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "1.jpg").write_bytes(drawn())
    with pytest.raises(CommandError, match=words):
        call_command(command, tmp_path, **options)


@pytest.mark.parametrize("command", ["evaluate", "calibrate"])
def test_a_folder_that_is_missing_or_flat_is_explained(tmp_path, command):
    with pytest.raises(CommandError, match="is not a folder"):
        call_command(command, tmp_path / "absent")
    with pytest.raises(CommandError, match="Give each person a subfolder"):
        call_command(command, tmp_path)
