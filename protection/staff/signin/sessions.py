"""Sessions that a copy of the database gives nothing away about.

A session may hold a message that names a client, or a second-factor secret that is being set up, so its
data is encrypted. Its row is found by a hash of the cookie, so the row cannot be turned into a cookie.
"""

import base64
import hashlib
import json
from typing import Any

from asgiref.sync import sync_to_async
from django.contrib.sessions.backends import db
from django.utils import timezone

from protection.vault import cipher, keys

LABEL = "session"


def _row_key(session_key: str | None) -> str:
    """Cut to the 40 characters that Django's column holds."""
    return hashlib.sha256((session_key or "").encode(errors="replace")).hexdigest()[:40]


class SessionStore(db.SessionStore):
    def encode(self, session_dict: dict[str, Any]) -> str:
        sealed = keys.seal(keys.InstallationKey.STAFF, LABEL, json.dumps(session_dict).encode())
        return base64.b64encode(sealed).decode()

    def decode(self, session_data: bytes | str) -> dict[str, Any]:
        try:
            return json.loads(keys.unseal(keys.InstallationKey.STAFF, LABEL, base64.b64decode(session_data)))
        except (cipher.Unreadable, ValueError):
            return {}

    def load(self) -> dict[str, Any]:
        row = self.model.objects.filter(pk=_row_key(self.session_key), expire_date__gt=timezone.now()).first()
        if row is None:
            self._session_key = None
        return self.decode(row.session_data) if row else {}

    async def aload(self) -> dict[str, Any]:
        return await sync_to_async(self.load)()

    def exists(self, session_key: str | None) -> bool:
        return super().exists(_row_key(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        row = super().create_model_instance(data)
        row.session_key = _row_key(row.session_key)
        return row

    def delete(self, session_key: str | None = None) -> None:
        super().delete(_row_key(session_key or self.session_key))
