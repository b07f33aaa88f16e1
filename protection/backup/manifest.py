"""A backup's first record: what it is a backup of."""

import json
from dataclasses import asdict, dataclass

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from protection.vault import erasures, signing


@dataclass(frozen=True)
class Manifest:
    installation: str
    made_at: str
    # The last migration of each app. A later release builds these tables, fills them, then migrates.
    migrations: dict[str, str]
    erased: list[str]

    @classmethod
    def now(cls) -> "Manifest":
        return cls(
            installation=signing.installation_id(),
            made_at=timezone.localtime().isoformat(" ", "seconds"),
            migrations=dict(MigrationLoader(connection).graph.leaf_nodes()),
            erased=sorted(map(str, erasures.known())),
        )

    def encode(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def decode(cls, body: bytes) -> "Manifest":
        return cls(**json.loads(body))
