import shutil
import uuid

import pytest
from django.core.management import CommandError, call_command

from protection.vault import cipher, keys, master, rotation, signing
from protection.vault.models import WrappedKey
from tests.ledger import race

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _own_key_file(settings, tmp_path):
    settings.MASTER_KEY_FILE = shutil.copy(settings.MASTER_KEY_FILE, tmp_path / "master.key")
    settings.EMBEDDED = True


def new_case():
    case = uuid.uuid4()
    keys.create(case)
    return case, keys.seal(case, "note", b"text")


def opens(*cases):
    keys.clear_cache()
    return all(keys.unseal(case, "note", sealed) == b"text" for case, sealed in cases)


def wrapped_only_by(key):
    return set(WrappedKey.objects.values_list("master_id", flat=True)) == {master.identify(key)}


def test_after_rotation_everything_opens_and_the_old_key_opens_nothing(settings, tmp_path):
    case, old, signature = new_case(), master.load(), signing.sign(b"manifest")
    call_command("rotate_keys")
    assert opens(case) and signing.verify(b"manifest", signature)
    (settings.MASTER_KEY_FILE,) = tmp_path.glob("retired-*.key")
    assert master.ring() == [old]
    with pytest.raises(master.MasterKeyError):
        opens(case)


@pytest.mark.parametrize(
    ("module", "step"), [(keys, "unwrap"), (keys, "flush_traces"), (rotation, "_retire")]
)
def test_interrupted_rotation_loses_nothing_and_goes_on(monkeypatch, module, step):
    before, old = new_case(), master.load()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, step, interrupt)
        rotation.rotate()
    meanwhile = new_case()
    assert opens(before, meanwhile)
    rotation.rotate()
    (newest,) = master.ring()
    assert newest != old and wrapped_only_by(newest) and opens(before, meanwhile)


@pytest.mark.races
@pytest.mark.django_db(transaction=True)
def test_cases_made_during_a_rotation_open_afterwards():
    *made, _ = race(
        *[lambda: [new_case() for _ in range(15)]] * 2, lambda: [rotation.rotate() for _ in range(5)]
    )
    assert opens(*made[0], *made[1]) and wrapped_only_by(master.load())


def test_key_from_the_environment_is_rotated_by_naming_both(settings):
    case, old, new = new_case(), master.encode(master.load()), cipher.new_key()
    settings.MASTER_KEY = old
    with pytest.raises(CommandError, match="openssl rand"):
        call_command("rotate_keys")
    settings.MASTER_KEY = f"{master.encode(new)},{old}"
    call_command("rotate_keys")
    settings.MASTER_KEY = master.encode(new)
    assert opens(case)


def test_made_up_master_key_is_refused():
    with pytest.raises(master.MasterKeyError, match="random"):
        master.decode(master.encode(b"password" * 4))
