"""Settings, wiring and the base packages."""

import os
from importlib import import_module

# Both libraries report to their makers unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# After each small matrix product, OpenBLAS's spare threads spin on the cores that the analysers need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# By name, as a job is: `compat` lies above the apps, and loads one only when an old name in it is asked for.
import_module("protection.compat.importer").install()
