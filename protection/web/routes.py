"""The address of a row's page. A list has a hundred such links, and `reverse` is slow."""

from functools import cache
from uuid import UUID

from django.urls import get_script_prefix, reverse


@cache
def _shape(_prefix: str, name: str, ids: int) -> str:
    blank = UUID(int=0)
    return reverse(name, args=[blank] * ids).replace(str(blank), "{}")


def address(name: str, *ids: UUID) -> str:
    return _shape(get_script_prefix(), name, len(ids)).format(*ids)
