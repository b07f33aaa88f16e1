"""Flow control and monitoring."""

from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from protection.settings import environment as env

FLOW_CONTROL = env.flag("PROTECTION_FLOW_CONTROL", True)
# A container's root lies on the disk that holds its volumes.
WATCHED_DISK = env.path("PROTECTION_WATCHED_DISK") or (env.DATA_DIR if env.EMBEDDED else Path("/"))
# Below this, staff are warned. The crawl halts lower down.
LOW_DISK_BYTES = env.integer("PROTECTION_LOW_DISK_MB", 2048, least=1024) * 1024**2

_LEAST_TOKEN_LENGTH = 16
# Without it, /metrics opens for nobody.
METRICS_TOKEN = env.text("PROTECTION_METRICS_TOKEN")
if 0 < len(METRICS_TOKEN) < _LEAST_TOKEN_LENGTH:
    raise ImproperlyConfigured(
        "PROTECTION_METRICS_TOKEN is too short. Set it to what this prints: openssl rand -hex 32"
    )
