"""Says in the reader's language why a typed address cannot be used."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from protection.core.links.link import Link, LinkFault, quoted
from protection.core.links.parsing import NotOneAddress, one
from protection.core.refusals import Refused

# Enough to find it by, in what was typed.
_SHOWN_CHARACTERS = 60


def cause(typed: str, found: Sequence[Link]) -> str:
    if len(found) > 1:
        detail = _("“%(text)s” holds more than one address.")
    elif not found:
        detail = _("“%(text)s” is not a web address. An address starts with http:// or https://.")
    elif found[0].fault is LinkFault.PASSWORD:
        detail = _("“%(text)s” holds a user name or a password. Give the address without them.")
    elif found[0].fault is LinkFault.CUT_SHORT:
        detail = _("“%(text)s” has been cut short. Copy the whole address again.")
    elif found[0].fault:
        detail = _("“%(text)s” is a broken address. Check its start and the site’s name, or copy it again.")
    else:
        detail = _("It is not clear what the address is in “%(text)s”. Give it alone, with %%20 for a space.")
    return detail % {"text": quoted(typed.strip())[:_SHOWN_CHARACTERS]}


def required(typed: str, lead: str = "") -> Link:
    """The one address in a field. `lead` goes before the cause of a refusal."""
    try:
        return one(typed)
    except NotOneAddress as error:
        raise Refused("bad_url", f"{lead} {cause(typed, error.links)}".strip()) from None
