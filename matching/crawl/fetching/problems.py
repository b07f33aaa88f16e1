"""The stored codes for why a page or file was not searched, and what they mean."""

from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from protection.net.errors import PASSING

# The first release gave these to any file that was in an analysis process when it died.
UNBLAMED = ("crashed", "out_of_memory")

EXPLANATIONS = {
    "bad_url": _("The address is not valid"),
    "forbidden_address": _("The address is in a private network"),
    "forbidden_origin": _("This installation may not fetch from there"),
    "unknown_host": _("The host name does not exist"),
    "dns_failed": _("The host name could not be looked up"),
    "connection_failed": _("The server did not accept a connection"),
    "connection_lost": _("The connection broke"),
    "tls_failed": _("The secure connection or its certificate failed"),
    "timeout": _("The server did not answer in time"),
    "too_slow": _("The server sent too slowly"),
    "too_large": _("Larger than the limit"),
    "too_deep": _("The page is nested too deeply to read"),
    "too_complex": _("Reading the page takes too much time or memory"),
    "bad_encoding": _("The compression is broken or unknown"),
    "redirect_loop": _("Too many redirects"),
    "xml_entities": _("The XML declares entities, which are unsafe"),
    "left_source": _("Redirects to another site"),
    "barred": _("Leads to an address that must not be fetched"),
    "robots": _("Closed by robots.txt"),
    "robots_unavailable": _("robots.txt could not be read"),
    "login": _("Behind a login"),
    "captcha": _("Behind a CAPTCHA"),
    "blocked": _("Blocks us"),
    "enter_screen": _("Behind an entry screen"),
    "postponed": _("Put off to the next pass: many similar pages had no new pictures"),
    "furniture": _("Linked from nearly every page, so taken for an advertisement and not followed"),
    "link_expired": _("Waiting for a fresh link from its page"),
    "no_longer_shown": _("Its link has expired, and its page no longer shows it"),
    "not_a_page": _("Neither a page nor a picture or video"),
    "not_media": _("Not a picture or video"),
    "is_page": _("A page, not a picture or video"),
    "bad_manifest": _("The video’s playlist cannot be read"),
    "encrypted_stream": _("The video is encrypted"),
    "no_video": _("Sound only"),
    "no_browser": _("Needs a browser, and Chromium is not available"),
    "browser_failed": _("The browser could not show the page"),
    "scratch_lost": _("Repeatedly lost from temporary storage"),
    "worker_lost": _("Processing stopped at every try"),
    "breaks_analysis": _("This file stops the analysis at every try"),
    "internal_error": _("An error in this program, which is in the server’s log"),
    "not_an_image": _("Not a picture or video"),
    "unsupported_format": _("The file’s format is not supported"),
    "file_too_large": _("Larger than the limit"),
    "too_many_pixels": _("Larger than the limit"),
    "too_many_frames": _("The animation is too long"),
    "extreme_shape": _("The picture is too long and narrow"),
    "corrupt": _("The file is damaged"),
    "crashed": _("The analysis stopped unexpectedly"),
    "out_of_memory": _("The analysis ran out of memory"),
}
# By HTTP status, or by its first digit.
_ANSWERS = {
    "401": _("The server asks for a login"),
    "403": _("The server refused the request"),
    "404": _("Nothing is at this address"),
    "410": _("Nothing is at this address"),
    "429": _("The server asked us to slow down"),
    "451": _("Blocked for legal reasons"),
    "5": _("The server has a fault or is busy"),
}


def explain(code: str) -> str:
    if code.startswith("http_"):
        status = code.removeprefix("http_")
        meaning = (
            _ANSWERS.get(status)
            or _ANSWERS.get(status[:1])
            or gettext("The server gave an unexpected answer")
        )
        return gettext("%(meaning)s (status %(status)s)") % {"meaning": meaning, "status": status}
    return str(EXPLANATIONS.get(code) or gettext("Could not be analysed (%(code)s)") % {"code": code})


def worth_another_try(*, by_hand: bool) -> Q:
    """Failed media that a new pass fetches again. A file that did not decode is not among it."""
    passing = [*PASSING, "too_slow", "robots_unavailable", "scratch_lost", "internal_error", "worker_lost"]
    passing += ["link_expired", *UNBLAMED]
    changeable = ["robots", "unknown_host", "tls_failed", "http_408", "http_429", "http_403"]
    again = Q(problem__in=passing + changeable) | Q(problem__startswith="http_5")
    if by_hand:
        again |= Q(problem__startswith="http_") | Q(
            problem__in=["forbidden_address", "is_page", "not_media", "breaks_analysis"]
        )
    return again
