"""Telling "we were kept out" from "there is nothing here"."""

import re
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from matching.crawl.extraction.results import Wall

# A wall says little and leads almost nowhere. An article with a sign-in box or a guarded comment form
# has more of both.
THIN_LINKS = 12
THIN_CHARACTERS = 1500
# A backdrop, a mascot, the puzzle itself.
THIN_PICTURES = 3

_CAPTCHA = (
    ".g-recaptcha, .h-captcha, .cf-turnstile, #challenge-form, #px-captcha, [id*=captcha i], "
    "[name*=captcha i], iframe[src*=captcha i], script[src*='captcha-delivery']"
)
_CAPTCHA_WORDS = re.compile(
    r"captcha|just a moment\.\.\.|checking your browser|(?:verify|prove) (?:that )?you(?: a|')re (?:a )?human"
    r"|not a robot|ロボットではありません|画像認証|人間であることを確認",
    re.I,
)
_LOGIN_PATH = re.compile(r"log[-_]?in|sign[-_]?in|/auth\b", re.I)
_ACCOUNT = re.compile(
    r"(?:^|[/=-])(?:log[-_]?(?:in|out)|sign[-_]?(?:in|up)|register|lost-?password|admin|ucp|posting|reply"
    r"|new-?(?:reply|thread)|search|cart|account|xmlrpc)(?:\.\w+)?/?(?:$|[?&])",
    re.I,
)
_LOGIN_WORDS = re.compile(
    r"(?:log|sign) ?in to (?:view|see|continue)|must be (?:logged|signed) in|members only"
    r"|ログインが必要|ログインしてください|会員限定",
    re.I,
)
_BLOCK_WORDS = re.compile(
    r"access (?:is )?denied|you have been blocked|not available in your (?:country|region)"
    r"|アクセスが?(?:拒否|制限|規制)|お住まいの(?:国|地域)",
    re.I,
)
_ENTER_WORDS = re.compile(
    r"(?:are you|i am|i'm|must be) (?:over |at least )?(?:18|21)|age verification"
    r"|[1１][8８]\s*[歳才](?:以上|未満)|年齢(?:確認|認証)",
    re.I,
)
_WAY_IN = re.compile(r"\b(?:enter|yes|leave|exit)\b|はい|いいえ|入場|退場", re.I)
# Words never show that something is gone. They only ever make a check more careful.
_AWAY = re.compile(
    r"maintenance|temporarily unavailable|try again later|too many requests|rate.?limit|bandwidth"
    r"|database (?:connection|error)|enable javascript|attention required|ddos|hotlink"
    r"|メンテナンス|混み合|アクセスが集中|時間をおいて",
    re.I,
)


def says_away(text: str) -> bool:
    return len(text) <= THIN_CHARACTERS and _AWAY.search(text) is not None


def is_login_address(url: str) -> bool:
    return bool(_LOGIN_PATH.search(urlsplit(url).path))


def is_account_address(url: str) -> bool:
    """Whether it is for signing in, posting or searching, and so holds nothing that is not elsewhere."""
    return bool(_ACCOUNT.search(url.split("/", 3)[3]))


def wall_in(tree: LexborHTMLParser, url: str, links: int, pictures: int = 0) -> Wall | None:
    """A page with pictures of its own must say that it is a wall. The tree is spent afterwards."""
    if pictures > THIN_PICTURES:
        return None
    asks_password = tree.css_first("input[type=password i]") is not None
    if asks_password and is_login_address(url):
        return Wall.LOGIN
    if links > THIN_LINKS:
        return None
    has_captcha = tree.css_first(_CAPTCHA) is not None
    tree.strip_tags(["script", "style"])
    text = " ".join(tree.text(separator=" ").split())
    if len(text) > THIN_CHARACTERS:
        return None
    if (asks_password and not pictures) or _LOGIN_WORDS.search(text):
        return Wall.LOGIN
    # Under a post, the name alone is the small print of its comment form.
    if (has_captcha and not pictures) or _CAPTCHA_WORDS.search(
        text.replace("reCAPTCHA", "") if pictures else text
    ):
        return Wall.CAPTCHA
    if _BLOCK_WORDS.search(text):
        return Wall.BLOCKED
    return Wall.ENTER_SCREEN if _ENTER_WORDS.search(text) and (not pictures or _WAY_IN.search(text)) else None


def wall_for(status: int, in_page: Wall | None = None) -> Wall | None:
    """The wall, given a response's status and what its page looked like."""
    if status in (401, 402):
        return Wall.LOGIN
    if status in (403, 451):
        return in_page or Wall.BLOCKED
    return None if status in (404, 410) else in_page
