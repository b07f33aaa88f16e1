"""How domain code says no. The portal, the API and the commands each show it in their own way."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Refused(Exception):
    """`code` is stable, for scripts. `detail` is translated and names the cause, for people."""

    status = 400

    def __init__(self, code: str, detail: "StrOrPromise", *, missing: Sequence[str] = ()) -> None:
        super().__init__(code)
        self.code = code
        self.detail = str(detail)
        self.missing = list(missing)


class Forbidden(Refused):
    """Somebody else may do this; this person may not."""

    status = 403


class Conflict(Refused):
    """Not possible in the present state, perhaps because a colleague acted first."""

    status = 409
