"""Settings, wiring and the base packages."""

import os

# Both libraries report to their makers unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# After each small matrix product, OpenBLAS's spare threads spin on the cores that the analysers need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
