"""Recognising a CDN, which passes content on and is not where it is stored."""

import re
from collections.abc import Mapping

CLOUDFLARE = "Cloudflare"
# Each with the headers that it adds, and the word in its networks' registered names.
_KNOWN = {
    CLOUDFLARE: (("cf-ray",), "cloudflare"),
    "Amazon CloudFront": (("x-amz-cf-id",), "cloudfront|amazo-cf"),
    "Fastly": (("x-fastly-request-id", "fastly-restarts"), "fastly"),
    "Akamai": (("akamai-grn", "x-akamai-request-id"), "akamai(?! connected cloud)"),
    "bunny.net": (("cdn-pullzone",), r"bunny(?:way|cdn|\.net)"),
    "CDN77": (("x-77-pop",), "cdn77"),
    "DDoS-Guard": ((), "ddos-?guard"),
    "Imperva": (("x-iinfo",), "incapsula|imperva"),
    "Sucuri": (("x-sucuri-id",), "sucuri"),
}


def in_name(name: str) -> str:
    return next((cdn for cdn, (_headers, word) in _KNOWN.items() if re.search(word, name, re.I)), "")


def in_headers(headers: Mapping[str, str]) -> str:
    by_header = (cdn for cdn, (names, _word) in _KNOWN.items() if any(name in headers for name in names))
    return next(by_header, "") or in_name(headers.get("server", ""))
