"""How values are written to the shared cache."""

import json
from typing import Any


class JsonSerializer:
    """Django's default is pickle, with which whoever can write to Redis could run code in the web server."""

    def dumps(self, value: Any) -> str:
        return json.dumps(value)

    def loads(self, saved: bytes) -> Any:
        return json.loads(saved)
