import json
import logging
import sys
import uuid

import pytest

from protection.core import logs

SECRET = "https://site.invalid/山田?token=1"


def record(logger, message, *arguments, exc_info=None):
    return logging.LogRecord(logger, logging.ERROR, __file__, 1, message, arguments, exc_info)


def failed(*texts):
    try:
        raise ValueError(*texts) from KeyError(*texts)
    except ValueError:
        return sys.exc_info()


def test_a_json_line_has_the_ids_of_its_batch():
    batch = uuid.uuid4()
    with logs.about(stage="scan.images", batch=batch):
        text = logs.JsonFormatter().format(
            record("protection.jobs", "Row %s\nfailed", 7, exc_info=failed(SECRET))
        )
    line = json.loads(text)
    assert "\n" not in text and "in failed" in line["traceback"]
    assert (line["version"], line["level"], line["message"]) == (1, "error", "Row 7\nfailed")
    assert (line["stage"], line["batch"], line["error"]) == ("scan.images", str(batch), "ValueError")
    assert "batch" not in json.loads(logs.JsonFormatter().format(record("protection.jobs", "Later")))


@pytest.mark.parametrize("formatter", [logs.JsonFormatter(), logs.TextFormatter()])
@pytest.mark.parametrize(
    "entry",
    [
        record("matching.crawl", "Failed", exc_info=failed(SECRET)),
        record("matching.crawl", "Could not fetch %s", SECRET),
        record("library", f"Retrying {SECRET} for token@site.invalid"),
        record("django.request", "%s: %s", "Internal Server Error", "/welcome/token/"),
        record("celery", "Task %(name)s raised %(exc)s", {"name": "x", "exc": "token"}),
        record("library", "%d of %d", 1, "token"),
    ],
)
def test_no_address_or_exception_text_reaches_the_log(formatter, entry):
    text = formatter.format(entry)
    assert "token" not in text and "site.invalid" not in text
