"""Web addresses as people type and paste them. Nothing here fetches anything.

for link in links.find(text):  # among words, in markup, defanged, wrapped by a mail filter
    link.url, link.file, link.fault, link.readings

links.one(text)  # a field that holds one address; raises links.NotOneAddress
"""

from protection.core.links.files import is_media
from protection.core.links.fragments import has_key, has_route, is_inline, without_anchor
from protection.core.links.link import Doubt, Link, LinkFault, quoted
from protection.core.links.parsing import NotOneAddress, could_hold_one, exact, find, labelled, one
from protection.core.links.spelling import MAX_URL_LENGTH, canonical

__all__ = [
    "MAX_URL_LENGTH",
    "Doubt",
    "Link",
    "LinkFault",
    "NotOneAddress",
    "canonical",
    "could_hold_one",
    "exact",
    "find",
    "has_key",
    "has_route",
    "is_inline",
    "is_media",
    "labelled",
    "one",
    "quoted",
    "without_anchor",
]
