import uuid

import pytest
from django.core.files.storage import default_storage

from protection.vault import cipher, files, keys, master

pytestmark = pytest.mark.django_db


@pytest.fixture
def case_id():
    keys.create(case_id := uuid.uuid4())
    return case_id


def test_a_value_opens_only_for_its_own_case_and_field(case_id):
    keys.create(other := uuid.uuid4())
    sealed = keys.seal(case_id, "name", b"marker")
    assert b"marker" not in sealed
    assert keys.unseal(case_id, "name", sealed) == b"marker"
    for owner, label in [(other, "name"), (case_id, "note")]:
        with pytest.raises(cipher.Unreadable):
            keys.unseal(owner, label, sealed)


def test_a_change_to_any_byte_or_a_cut_is_noticed():
    key = cipher.new_key()
    sealed = cipher.seal(key, b"value", "here")
    for at in range(len(sealed)):
        for damaged in (sealed[:at], sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :]):
            with pytest.raises(cipher.Unreadable):
                cipher.unseal(key, damaged, "here")


def test_a_value_stored_in_format_1_still_opens():
    stored = bytes.fromhex(
        "01760dc3d87a7d33983ba24c00da60442d940cf57e6169ecdd2d2be5df2a402637417a98647382555fa4708dfdb3"
    )
    assert cipher.unseal(bytes(range(32)), stored, "here") == b"value"


def test_destroying_the_key_makes_a_kept_copy_useless(case_id):
    sealed = keys.seal(case_id, "name", b"marker")
    keys.destroy(case_id)
    with pytest.raises(keys.KeyDestroyed):
        keys.unseal(case_id, "name", sealed)


def test_the_wrong_master_key_is_named_as_the_cause(settings):
    settings.MASTER_KEY = master.encode(cipher.new_key())
    keys.clear_cache()
    with pytest.raises(master.MasterKeyError, match="not the one"):
        keys.ensure_installation_keys()


def test_a_master_key_that_others_can_read_is_refused(settings, tmp_path):
    settings.MASTER_KEY_FILE = tmp_path / "master.key"
    master.create()
    settings.MASTER_KEY_FILE.chmod(0o644)
    with pytest.raises(master.MasterKeyError, match="chmod 600"):
        master.load()


def test_files_are_stored_encrypted_and_deleted_with_their_case(case_id):
    name = files.put(case_id, "photo", b"marker")
    with default_storage.open(f"cases/{case_id}/{name}") as stored:
        assert b"marker" not in stored.read()
    assert files.get(case_id, "photo", name) == b"marker"
    files.delete_all(case_id)
    assert files.names(case_id) == []


def test_lookup_hashes_of_different_purposes_cannot_be_joined():
    assert keys.lookup_hash("a", "x") == keys.lookup_hash("a", "x") != keys.lookup_hash("b", "x")
