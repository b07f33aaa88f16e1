import io
import json

import cv2
import pytest
from django.core.management import CommandError, call_command

from tests.matching.vision.copies.pictures import collage


def evaluate(*arguments):
    output = io.StringIO()
    call_command("evaluate_copies", *map(str, arguments), stdout=output)
    return output.getvalue()


def test_the_report_counts_found_copies_skipped_files_and_duplicates(tmp_path):
    for name, seed in (("a/one", 1), ("a/two", 2), ("b/again", 1)):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(f"{tmp_path / name}.png", collage(seed))
    (tmp_path / "notes.txt").write_text("not a picture")
    report = json.loads(evaluate(tmp_path, "--altered", 2, "--json"))
    found = {row["alteration"]: (row["by_pdq"], row["by_either"]) for row in report["found"]}
    assert (report["pictures"], report["unreadable"], report["banner_pairs"]) == (3, 1, [])
    assert (found["mirrored"], found["cropped 40%"]) == ((2, 2), (0, 2))
    assert "Matches between folders: 1 by PDQ, 0 by keypoints" in evaluate(tmp_path, "--altered", 1)


def test_a_missing_or_empty_folder_is_named_as_the_cause(tmp_path):
    with pytest.raises(CommandError, match="not a folder"):
        evaluate(tmp_path / "missing")
    with pytest.raises(CommandError, match="no readable picture"):
        evaluate(tmp_path)
