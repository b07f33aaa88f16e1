"""The real settings, on a temporary data folder. DATABASE_URL and the other services still apply."""

import atexit
import os
import shutil
import tempfile

from tests import material

_folder = tempfile.mkdtemp(prefix="protection-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ.update(
    PROTECTION_DATA_DIR=_folder,
    PROTECTION_CACHE_DIR=str(material.CACHE / "prepared"),
    PROTECTION_MODEL_DIR=str(material.MODELS),
    PROTECTION_ALLOWED_NETWORKS="127.0.0.0/8",
    PROTECTION_ANALYSERS="1",
    PROTECTION_SECRET_KEY=os.urandom(32).hex(),
)

# Processes that share the services each get a Redis database and buckets of their own.
_number = int(os.environ.get("PYTEST_XDIST_WORKER", "gw-1").removeprefix("gw")) + 1
if _number and "PROTECTION_S3_BUCKET" in os.environ:
    os.environ["REDIS_URL"] += f"/{_number}"
    for _name in ("PROTECTION_S3_BUCKET", "PROTECTION_S3_SCRATCH_BUCKET"):
        os.environ[_name] += f"-{_number}"

from protection.settings import *  # noqa: E402, F403
from protection.settings import DATABASES, MASTER_KEY_FILE  # noqa: E402
from protection.vault import cipher, master  # noqa: E402

master.write_private(MASTER_KEY_FILE, master.encode(cipher.new_key()))
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads and the live server share it as they do in real use.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
