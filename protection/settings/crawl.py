"""The crawler and the scratch store."""

import hashlib
import os
import shutil
from pathlib import Path

import psutil

from protection.settings import environment as env
from protection.settings.services import SCRATCH_BUCKET

_MEGABYTE = 1 << 20
_TMPFS = Path("/dev/shm")
# Containers get 64 MB of tmpfs unless told otherwise, which would cut nearly every video short.
_LEAST_TMPFS = 256 * _MEGABYTE
_TMPFS_BYTES = shutil.disk_usage(_TMPFS).total if os.access(_TMPFS, os.W_OK) else 0

# A folder in RAM where there is one. Each installation on a machine has its own.
RAM_DIR = (
    _TMPFS / f"protection-{hashlib.sha256(bytes(env.DATA_DIR)).hexdigest()[:16]}"
    if _TMPFS_BYTES >= _LEAST_TMPFS
    else env.DATA_DIR / "scratch"
)

SCRATCH_BACKEND = "matching.crawl.scratch." + ("bucket.Bucket" if SCRATCH_BUCKET else "backends.Folder")
SCRATCH_DIR = env.path("PROTECTION_SCRATCH_DIR") or RAM_DIR
# Enough for a 4 GB video beside the images, on a machine that can spare it.
_SPARE = min(5120 * _MEGABYTE, psutil.virtual_memory().total // 4)
if SCRATCH_BUCKET:
    _SPARE = 5120 * _MEGABYTE  # the same on every machine, whatever its own memory
elif _TMPFS in SCRATCH_DIR.parents:
    _SPARE = min(_SPARE, _TMPFS_BYTES * 3 // 4)
SCRATCH_BYTES = env.integer("PROTECTION_SCRATCH_MB", max(1, _SPARE // _MEGABYTE), least=1) * _MEGABYTE
# Machines that share a store must share this. Without it, a key is made in the data folder.
SCRATCH_KEY = env.text("PROTECTION_SCRATCH_KEY")

# How many old pictures a day each host is asked for, only to look for crops of watched pictures.
CROP_SWEEP_FILES = env.integer("PROTECTION_CROP_SWEEP_FILES", 5000, least=1)

# A program's name or path, or "off". By default Chromium is looked for.
CHROMIUM = env.text("PROTECTION_CHROMIUM")

# Any OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1. No model is used until one is named.
SKILL_MODEL_URL = env.text("PROTECTION_SKILL_MODEL_URL")
SKILL_MODEL = env.text("PROTECTION_SKILL_MODEL", "default")
SKILL_MODEL_KEY = env.text("PROTECTION_SKILL_MODEL_KEY")
SKILL_CALLS_A_DAY = env.integer("PROTECTION_SKILL_CALLS_A_DAY", 30)
