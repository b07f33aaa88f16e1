"""The case reference that staff say aloud, and the client's secret receipt code."""

import secrets
import unicodedata

from django.db import transaction

from cases.access import changed, locked_for
from cases.models import Case
from protection.staff.models import Staff
from protection.vault import keys

# No letters that are misheard or misread as a digit, and no vowels to spell words with.
REFERENCE_ALPHABET = "23456789CFGHJKMPQRTWXY"
# Digits suit a phone's keypad in any language. Twenty are 66 bits, behind a rate limit.
RECEIPT_DIGITS = 20


def _grouped(text: str, size: int, separator: str) -> str:
    return separator.join(text[start : start + size] for start in range(0, len(text), size))


def plain(typed: str) -> str:
    """Drops spaces and dashes, and reads full-width characters as ordinary ones."""
    return "".join(c for c in unicodedata.normalize("NFKC", typed).upper() if c.isascii() and c.isalnum())


def new_reference() -> str:
    while True:
        reference = _grouped("".join(secrets.choice(REFERENCE_ALPHABET) for _ in range(6)), 3, "-")
        if not Case.objects.filter(reference=reference).exists():
            return reference


def _hash(code: str) -> str:
    return keys.lookup_hash("receipt", plain(code))


def set_receipt(case: Case) -> str:
    """Only a keyed hash is kept, so the code can be shown just this once."""
    code = _grouped(f"{secrets.randbelow(10**RECEIPT_DIGITS):0{RECEIPT_DIGITS}d}", 4, " ")
    case.receipt_hash = _hash(code)
    case.save(update_fields=["receipt_hash"])
    return code


@transaction.atomic
def reissue_receipt(case: Case, *, actor: Staff) -> str:
    """The old code, and any page that was opened with it, stop working."""
    case = locked_for(case, actor)
    code = set_receipt(case)
    changed("case.receipt_issued", case, actor)
    return code


def case_with_receipt(code: str) -> Case | None:
    return Case.objects.filter(receipt_hash=_hash(code)).first()
