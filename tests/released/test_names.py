"""Programs that import the release's modules, call its functions and patch its names."""

import inspect
import subprocess
import sys
import time
import warnings
from datetime import UTC, datetime
from importlib import import_module
from unittest import mock

import pytest

from cases.consent import consents
from cases.identity import photos
from protection.compat import moved
from takedowns.models import Finding
from tests import material
from tests.cases.builders import new_case
from tests.released.copies import FIXTURE

pytestmark = pytest.mark.filterwarnings("ignore:.* has moved to :DeprecationWarning")
RELEASED = [line.partition(" ")[::2] for line in (FIXTURE / "names.txt").read_text().splitlines()]


def old_arguments(function):
    """Those that the table gives it, and what each is called now."""
    prefix = f"{function.__qualname__}("
    renamed = moved.MEMBERS.get(function.__module__, {})
    return {key.removeprefix(prefix)[:-1]: new for key, new in renamed.items() if key.startswith(prefix)}


def check_call(function, listed):
    """The old call fits, both by position and by keyword."""
    renamed = old_arguments(function)
    names = [renamed.get(name, name) for name in listed.split(",") if name]
    positional = names[: names.index("*")] if "*" in names else names
    signature = inspect.signature(function)
    present = [name for name in signature.parameters if name not in ("self", "cls")]
    assert present[: len(positional)] == positional
    own = [None] * (len(signature.parameters) - len(present))
    signature.bind(*own, *positional, **dict.fromkeys(set(names) - {"*", *positional}))


def fields_of(owner):
    """Those of a dataclass or a form, which are no attributes of their class."""
    annotated = (inspect.get_annotations(each) for each in getattr(owner, "__mro__", ()))
    return set(getattr(owner, "base_fields", ())).union(*annotated)


def check_name(module, name):
    found = import_module(module)
    path, bracket, parameters = name.partition("(")
    for part in filter(None, path.split(".")):
        if part in fields_of(found):
            return
        found = getattr(found, part)
    if bracket:
        check_call(found, parameters[:-1])


def test_every_released_module_name_member_and_argument_still_resolves():
    broken = []
    for module, name in RELEASED:
        try:
            check_name(module, name)
        except (ImportError, AttributeError, TypeError, AssertionError) as error:
            broken.append(f"{module} {name}: {error}".splitlines()[0])
    assert len(RELEASED) > 4000
    assert not broken, "\n".join(broken)


def test_the_table_holds_only_what_was_released():
    listed = {(old, "") for old in moved.MODULES}
    listed |= {(old, name) for old, names in moved.NAMES.items() for name in names}
    assert listed <= {(module, name.partition("(")[0]) for module, name in RELEASED}


@pytest.mark.parametrize(
    ("program", "warning"),
    [
        (
            "from matching.vision.decode import decode",
            "matching.vision.decode has moved to matching.vision.images",
        ),
        ("from matching.vision import decode", "matching.vision.decode has moved"),
        ("import protection.refusals", "protection.refusals has moved to protection.core.refusals"),
        ("from matching.vision.gallery import *; Entry, Gallery", "faces.gallery.GalleryEntry"),
        ("from takedowns.hosts import site_of", "takedowns.hosts has moved"),
        (
            "from protection.net import Reason",
            "protection.net.Reason has moved to protection.net.FetchReason",
        ),
    ],
)
def test_an_old_import_works_first_thing_without_django_and_warns_at_its_own_line(program, warning):
    done = subprocess.run([sys.executable, "-c", program], cwd=material.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert any(line.startswith("<string>:1: Deprec") and warning in line for line in done.stderr.splitlines())


def test_a_moved_program_still_runs_by_its_old_name(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "protection.demo.people", tmp_path], cwd=material.ROOT
    ) as drawing:
        # It would draw 600.
        while drawing.poll() is None and len(list(tmp_path.glob("*/*"))) <= 10:
            time.sleep(0.1)
        drawing.kill()
    assert len(list(tmp_path.glob("*/*"))) > 10


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("cases.never")
    assert not hasattr(import_module("cases.photos"), "never")
    assert not hasattr(import_module("cases.consent"), "never")


def test_patching_an_old_name_changes_what_the_product_reads():
    limit, give = photos.MAX_PHOTOS, consents.give
    with mock.patch("cases.photos.MAX_PHOTOS", 1), mock.patch("cases.consent.give") as patched:
        assert (photos.MAX_PHOTOS, consents.give) == (1, patched)
    assert (photos.MAX_PHOTOS, consents.give) == (limit, give)
    with pytest.MonkeyPatch.context() as patch:
        for value in (1, 2):
            patch.setattr(import_module("cases.photos"), "MAX_PHOTOS", value)
            assert value == photos.MAX_PHOTOS
    assert limit == photos.MAX_PHOTOS


def test_a_renamed_field_is_read_written_and_queried_by_its_old_name(caseworker):
    early, late = datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 2, 1, tzinfo=UTC)
    case = new_case(caseworker)
    finding = Finding.objects.create(case=case, page_url="https://a.test/", media_url="", stirred_at=early)
    assert Finding.objects.get(stirred_at=early).last_activity_at == early
    finding.change(stirred_at=late)
    assert list(Finding.objects.order_by("-stirred_at").values("stirred_at")) == [{"stirred_at": late}]
    Finding.objects.update(stirred_at=early)
    with pytest.warns(DeprecationWarning, match="stirred_at has moved to last_activity_at"):
        assert Finding.objects.get().stirred_at == early


def test_a_renamed_argument_and_method_are_taken_by_their_old_names():
    fetcher = import_module("matching.crawl.fetching.manners").Errand(manners="rules", source=None)
    assert (fetcher.politeness, fetcher.manners) == ("rules", "rules")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert type(fetcher)(politeness="rules", source=None) == fetcher
