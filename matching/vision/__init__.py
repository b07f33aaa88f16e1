"""The face engine: bytes in; boxes, vectors and hashes out.

It imports neither Django nor any other part of the project. `analyser.Analyser` is the way in.
"""

import os

# Both libraries report home by default, and read these when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
