"""Which terms may be searched for. Any other would bring other people's pages before staff."""

import re
import unicodedata

from django.utils.translation import gettext as _

from cases.identity import names
from protection.core.refusals import Refused

# The fewest letters, by what they are. A kanji says more than a kana, and that more than a Latin letter.
_SHORTEST = ((re.compile(r"[0-9]*"), 7), (re.compile(r"[!-~]*"), 5), (re.compile(r"[ぁ-ゖー]*"), 4))
SHORTEST_OTHERWISE = 3

_PREFECTURES = (
    "北海道|青森|岩手|宮城|秋田|山形|福島|茨城|栃木|群馬|埼玉|千葉|東京|神奈川|新潟|富山|石川|福井"
    "|山梨|長野|岐阜|静岡|愛知|三重|滋賀|京都|大阪|兵庫|奈良|和歌山|鳥取|島根|岡山|広島|山口|徳島"
    "|香川|愛媛|高知|福岡|佐賀|長崎|熊本|大分|宮崎|鹿児島|沖縄"
)
_CITIES = "名古屋|北九州|さいたま|歌舞伎町|六本木|秋葉原|tokyo|osaka|kyoto|yokohama|nagoya|sapporo|fukuoka"
# A person may be called 中村 or 小町, so only what no name has is looked for. The approver judges the rest.
_SCHOOL_EMPLOYER_OR_PLACE = re.compile(
    r"(?:大学|高校|中学|小学|短大|高専|女子[大高])(?!生)|学校|学園|学院|幼稚園|保育園|予備校"
    r"|会社|法人|\([株有]\)|銀行|信用金庫|病院|医院|クリニック|役所|役場|事務所|商事|工業|製作所|ホールディングス"
    rf"|(?:{_PREFECTURES})[都府県]|^(?:{_PREFECTURES}|{_CITIES})$|丁目|番地|〒|郡.+[町村]|..[市区駅店]$|.[市区].+[区町]"
    r"|\b(?:school|university|college|academy|institute|hospital|clinic|company|corporation|corp|inc|ltd|llc"
    r"|gmbh|prefecture|station|street|avenue|city|county)\b"
)


def check(text: str) -> None:
    if _SCHOOL_EMPLOYER_OR_PLACE.search(unicodedata.normalize("NFKC", text).casefold()):
        detail = _(
            "“%(text)s” looks like a school, an employer or a place. Those only mark findings, because a "
            "search for one would collect other people."
        )
        raise Refused("term_not_searchable", detail % {"text": text})
    letters = "".join(filter(str.isalnum, names.letters_of(text)))
    shortest = next((count for kind, count in _SHORTEST if kind.fullmatch(letters)), SHORTEST_OTHERWISE)
    if len(letters) < shortest:
        detail = _(
            "“%(text)s” is too short to search for: it needs %(count)d characters. It can mark findings."
        )
        raise Refused("term_too_short", detail % {"text": text, "count": shortest})
