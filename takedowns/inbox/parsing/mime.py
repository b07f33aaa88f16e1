"""The text of a mail's headers and parts."""

import codecs
import re
from collections.abc import Iterator
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import resolve_encoding

from protection.documents.text import decode

LONGEST_HEADER = 2000
_BLOCKS = "br, p, div, tr, li, h1, h2, h3, h4, h5, h6, hr, pre, blockquote"
# Control characters, and those that turn the direction of what follows.
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# A returned mail is often pasted in whole, with its pictures as base64 or uuencode.
_ENCODED_FILE = re.compile(
    r"(?:^[> ]*+(?:[A-Za-z0-9+/=]{56,}+|M[ -`]{60}) *\n){3,}+(?:[> ]*+[A-Za-z0-9+/=]++$)?"
    r"|;base64,[A-Za-z0-9+/=%]++|[A-Za-z0-9+/]{400,}+=*",
    re.MULTILINE,
)


def _windows_character(error: UnicodeError) -> tuple[str, int]:
    """Japanese mail programs put ① and ㈱ into ISO-2022-JP, which has no place for them."""
    assert isinstance(error, UnicodeDecodeError)
    pair = bytes(byte | 0x80 for byte in error.object[error.start : error.end])
    return pair.decode("euc_jis_2004", "replace"), error.end


codecs.register_error("windows_jis", _windows_character)


def _text(data: bytes, charset: str | None) -> str:
    if (charset or "").lower().startswith(("iso-2022-jp", "csiso2022jp", "cp5022")):
        return data.decode("iso2022_jp_ext", "windows_jis")
    # Mail servers call whatever they pass on ASCII.
    encoding = None if charset in (None, "us-ascii", "unknown-8bit") else resolve_encoding(charset)
    return data.decode(encoding, "replace") if encoding else decode(data) or data.decode(errors="replace")


def _visible(text: str) -> str:
    return _UNSEEN.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def words(value: object) -> str:
    """A header's value on one line."""
    if isinstance(value, str):
        value = " ".join(value[:LONGEST_HEADER].encode(errors="replace").decode().split())
    pieces = decode_header(value or "")  # type: ignore[arg-type]
    plain = (piece.encode() if isinstance(piece, str) else piece for piece, _charset in pieces)
    texts = (_text(data, charset) for data, (_piece, charset) in zip(plain, pieces, strict=True))
    return " ".join(_visible("".join(texts)).split())[:LONGEST_HEADER]


def mailbox(message: Message, header: str) -> tuple[str, str]:
    """The name and the address. They are told apart before the name is decoded, since it may mimic one."""
    name, address = next(iter(getaddresses([str(message.get(header, ""))[:LONGEST_HEADER]])), ("", ""))
    return words(name), _visible(address).lower()


def own_parts(message: Message) -> Iterator[Message]:
    """Without looking inside a mail that it encloses."""
    if message.get_content_maintype() == "multipart" and message.is_multipart():
        for part in message.get_payload():
            assert isinstance(part, Message)
            yield from own_parts(part)
    else:
        yield message


def _from_html(markup: str) -> str:
    tree = LexborHTMLParser(re.sub(r"\s+", " ", markup))
    tree.strip_tags(["script", "style", "head", "template"])
    for link in tree.css("a[href^=http]"):
        if (target := link.attributes["href"] or "") not in link.text():
            link.insert_after(f" <{target}> ")
    for block in tree.css(_BLOCKS):
        block.insert_before("\n")
        if block.tag != "br":
            block.insert_after("\n")
    for quote in reversed(tree.css("blockquote")):
        quote.replace_with("\n".join(f"> {line}" for line in quote.text().splitlines() if line.strip()))
    return "\n".join(line.strip() for line in tree.text().splitlines())


def text_of(part: Message) -> str:
    if part.is_multipart():  # a delivery status, which is blocks of headers
        blocks = (block.items() for block in part.get_payload() if isinstance(block, Message))
        return "\n\n".join("\n".join(f"{name}: {words(value)}" for name, value in each) for each in blocks)
    data = part.get_payload(decode=True)
    text = _text(data if isinstance(data, bytes) else b"", part.get_content_charset())
    text = _visible(_from_html(text) if part.get_content_subtype() == "html" else text)
    return re.sub(r"\n{3,}", "\n\n", _ENCODED_FILE.sub("[…]", text)).strip()


def is_status(part: Message) -> bool:
    return part.get_content_subtype().endswith("delivery-status")


def is_text(part: Message) -> bool:
    """A multipart whose boundary is broken is one piece of text."""
    kind = part.get_content_type()
    return kind in ("text/plain", "text/html") or (kind.startswith("multipart/") and not part.is_multipart())


def body(message: Message) -> str:
    """What a mail program would show. Of alternatives, the first that says anything."""
    if message.get_content_maintype() != "multipart" or not message.is_multipart():
        is_shown = is_text(message) and message.get_content_disposition() != "attachment"
        return text_of(message) if is_shown or is_status(message) else ""
    texts = filter(None, (body(part) for part in message.get_payload() if isinstance(part, Message)))
    if message.get_content_subtype() == "alternative":
        return next(texts, "")
    # Some mail servers write their report before the first part.
    preamble = _visible(message.preamble or "").strip()
    return "\n\n".join([*([_ENCODED_FILE.sub("[…]", preamble)] if "@" in preamble else []), *texts])
