"""What the marks and words in a ledger's cells mean, in Japanese and English.

A word that is not known means nothing: it is reported, and never taken for the likelier answer.
"""

import re
import unicodedata
from enum import StrEnum, auto
from typing import TypeVar

T = TypeVar("T")


class LedgerResult(StrEnum):
    """What came of one address."""

    UNSENT = auto()
    # Somebody was asked, and nothing more is said.
    REQUESTED = auto()
    UP = auto()
    REFUSED = auto()
    GIVEN_UP = auto()
    BACK = auto()
    PARTLY_REMOVED = auto()
    DELISTED = auto()
    REMOVED = auto()


class LedgerStatus(StrEnum):
    """Where a client's case stands."""

    OPEN = auto()
    PAUSED = auto()
    CLOSED = auto()
    WITHDRAWN = auto()


_NOTHING = re.compile(r"[\s\-\u2010-\u2015\u2212ー_*/.・]*|n/?a|null|#n/a")
_DITTO = re.compile(r"〃|同上|同|上に同じ|上記と同じ|↑|\"|′′|''|ditto|same|(?:same )?as above")
_YES = re.compile(r"[○◯〇●◎✓✔☑✅レo]\ufe0f?|1|y|yes|true|done|はい|あり|有り?|済み?|該当|該当あり")
_PLAIN_NO = r"[×✕✖✗✘❌☐□]\ufe0f?|0|n|no|none|false|いいえ|なし|無し?|非該当|該当なし|該当しない"
_NO = re.compile(rf"{_PLAIN_NO}|not yet|未|未済|まだ")
_NOT = r"(?:\bnot|\bnever|n['’]t|\bcannot|\bno|\bunable to|\bfailed to)\b"
_REMOVED = r"remov|delet|taken? ?down"


def _rules(*rules: tuple[T | None, str]) -> list[tuple[T | None, re.Pattern[str]]]:
    return [(meaning, re.compile(pattern)) for meaning, pattern in rules]


# The first that fits counts, so every denial and doubt stands before the word that it contains.
_RESULTS = _rules(
    (
        None,
        r"\?|不明|未確認|要確認|かも|模様|らしい|unknown|unclear|unsure|unconfirmed|maybe|probably|possibly",
    ),
    (
        LedgerResult.BACK,
        r"再掲|再投稿|再アップ|再公開|復活|reappear|re-?post|re-?upload|back (?:up|again|online)|came back",
    ),
    (
        LedgerResult.UNSENT,
        rf"未依頼|未送[付信]|未申請|未着手|未対応|(?:依頼|送付|申請)(?:前|予定)"
        rf"|{_NOT}.*(?:sent|requested|started)|unsent|to ?do|to send",
    ),
    (LedgerResult.GIVEN_UP, r"断念|手段なし|打ち切|対応不[可能]|gave up|given up|exhausted"),
    (
        LedgerResult.REFUSED,
        r"拒否|拒絶|却下|(?<!閲覧)(?<!アクセス)不可|応じ(?:ない|ず|られ)|不承認|refus|reject|denied|declin",
    ),
    (LedgerResult.PARTLY_REMOVED, r"(?:一部|部分).*(?:削除|消|残)|サムネ.*残|partl?y|partial"),
    (
        LedgerResult.REQUESTED,
        r"(?:返[信答事]|回答|応答|反応|連絡)(?:が|は)?(?:なし|無|ない|待)|[無未](?:回答|返信|反応)|無視|待ち|予定"
        r"|no (?:reply|response|answer)|ignored|pending|waiting|in progress|will be|to be\b|promised",
    ),
    (
        LedgerResult.UP,
        r"未削除|未完了|未解決|(?:削除|消え|消さ|解決|完了).*(?:ず|ない|なかっ|ません|なし|無し|未了|失敗)"
        r"|掲載(?:中|あり|継続)|公開中|残[存っりる]"
        rf"|閲覧可|{_NOT}.*(?:{_REMOVED}|gone|resolved|down)|un(?:removed|deleted|resolved)|\bstill\b|\blive\b"
        r"|\bonline\b|^up$|remains|failed",
    ),
    (
        LedgerResult.DELISTED,
        r"検索.*(?:除外|削除|非表示)|インデックス|de-?list|de-?index|from (?:google|bing|search)",
    ),
    (
        LedgerResult.REMOVED,
        r"削除(?:済|完了|確認済|を確認|され(?:た|まし|てい[るた])|対応済|成功)|^削除(?:確認)?(?![一-龠ぁ-ん])|消えた|消えてい[るた]|消滅|消失"
        r"|^(?:対応)?完了$|^解決済?み?$|閉鎖|非公開|閲覧不[能可]|掲載なし|リンク切れ|\b(?:404|410)\b"
        r"|\bremoved|\bdeleted|taken down|\bgone\b|^down$|offline|^resolved$|^success(?:ful)?$|^completed?$",
    ),
    (
        LedgerResult.REQUESTED,
        r"(?:依頼|申請|要請|送付|送信|通報|連絡)(?:中|済)|対応中|確認中|審査中|再依頼|催促|\bsent\b|requested|reported|submitted|remind",
    ),
)
_STATUSES = _rules(
    (LedgerStatus.WITHDRAWN, r"撤回|取り?下げ?|辞退|withdr[ae]w"),
    (LedgerStatus.PAUSED, r"保留|中断|休止|停止|paused|on hold|suspended"),
    (
        LedgerStatus.OPEN,
        rf"未(?:終|完|了|解決)|(?:終[了結]|完了).*(?:ず|ない|予定|前)|[応続行援談]中|継続|再開|オープン|{_NOT}.*clos"
        r"|\b(?:re-?)?open|\bactive|ongoing|in progress",
    ),
    (
        LedgerStatus.CLOSED,
        r"終[了結]|完了|解決|クローズ|^終$|closed|ended|finished|complete|resolved|archived|inactive",
    ),
)
_ADULT = re.compile(
    rf"{_PLAIN_NO}|成人|成年|18歳以上|adult|over 18|18\+|(?:可能性|疑い)(?:なし|無し?)|not a minor"
)
_CONSENT_GIVEN = re.compile(r"(?:同意|取得|承諾)(?:済み?|あり|有り?)|同意|given|signed|agreed")
_CONSENT_DENIED = re.compile(rf"未|なし|無し|不同意|拒否|失効|期限切れ|expired|refused|declined|{_NOT}")
_CONSENT_WITHDRAWN = re.compile(r"撤回|取り?消|取り?下|withdr[ae]w|revoked")
# A cell of this kind is a word or two. This keeps a pasted essay from being searched.
_LONGEST = 200


def plain(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell[:_LONGEST]).casefold().split())


def is_blank(cell: str) -> bool:
    return len(cell) < 12 and bool(_NOTHING.fullmatch(plain(cell)))


def is_ditto(cell: str) -> bool:
    return len(cell) < 16 and bool(_DITTO.fullmatch(plain(cell)))


def mark(cell: str) -> bool | None:
    """A Latin x is a tick in one office and a cross in the next, so it is neither."""
    text = plain(cell)
    if _YES.fullmatch(text):
        return True
    return False if _NO.fullmatch(text) else None


def _first(rules: list[tuple[T | None, re.Pattern[str]]], text: str) -> T | None:
    return next((meaning for meaning, pattern in rules if pattern.search(text)), None)


def result(cell: str) -> LedgerResult | None:
    """Of a history such as "依頼済→削除", the end counts."""
    if (marked := mark(cell)) is not None:
        return LedgerResult.REMOVED if marked else LedgerResult.UP
    return _first(_RESULTS, re.split("→|⇒|->|=>", plain(cell))[-1].strip())


def status(cell: str) -> LedgerStatus | None:
    if (marked := mark(cell)) is not None:
        return LedgerStatus.CLOSED if marked else LedgerStatus.OPEN
    return _first(_STATUSES, plain(cell))


def may_be_minor(cell: str) -> bool:
    """Anything but a plain no is a doubt, and a doubt stops it."""
    return not is_blank(cell) and not _ADULT.fullmatch(plain(cell))


def withdraws_consent(cell: str) -> bool:
    return bool(_CONSENT_WITHDRAWN.search(plain(cell)))


def consent(cell: str) -> bool | None:
    if (marked := mark(cell)) is not None:
        return marked
    if _CONSENT_DENIED.search(plain(cell)):
        return False
    return True if _CONSENT_GIVEN.fullmatch(plain(cell)) else None
