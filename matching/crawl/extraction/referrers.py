"""The Referer that a browser sends, by the Referrer Policy standard."""

DEFAULT = "strict-origin-when-cross-origin"
_WHOLE, _ORIGIN, _NOTHING = range(3)
# What is sent to the same origin, to another, and from https to http.
_POLICIES = {
    "no-referrer": (_NOTHING, _NOTHING, _NOTHING),
    "same-origin": (_WHOLE, _NOTHING, _NOTHING),
    "origin": (_ORIGIN, _ORIGIN, _ORIGIN),
    "strict-origin": (_ORIGIN, _ORIGIN, _NOTHING),
    "origin-when-cross-origin": (_WHOLE, _ORIGIN, _ORIGIN),
    DEFAULT: (_WHOLE, _ORIGIN, _NOTHING),
    "no-referrer-when-downgrade": (_WHOLE, _WHOLE, _NOTHING),
    "unsafe-url": (_WHOLE, _WHOLE, _WHOLE),
}
_OLD_NAMES = {"never": "no-referrer", "none": "no-referrer", "always": "unsafe-url"}


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def policy_in(*declared: str | None) -> str:
    """The last policy that a browser knows among these, or nothing."""
    names = (name.strip() for value in declared for name in (value or "").lower().split(","))
    known = [name for name in (_OLD_NAMES.get(name, name) for name in names) if name in _POLICIES]
    return known[-1] if known else ""


def referer(document: str, target: str, policy: str = "") -> str:
    if not document:
        return ""
    same, other, downgraded = _POLICIES[policy or DEFAULT]
    if origin_of(document) == origin_of(target):
        sent = same
    else:
        sent = downgraded if document.startswith("https:") and target.startswith("http:") else other
    return (document.partition("#")[0], f"{origin_of(document)}/", "")[sent]
