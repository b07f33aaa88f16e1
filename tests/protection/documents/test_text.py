import pytest

from protection.documents import tables
from protection.documents.text import UNICODE, decode

NOTES = {
    "ja": ["メモ", "相談者から連絡があった投稿です", "まとめサイトに転載されている", "削除依頼済み"],
    "ko": ["메모", "상담자가 알려준 게시물입니다", "다른 사이트에 다시 올라왔습니다", "삭제 요청"],
    "ru": ["Заметка", "Клиент сообщил об этой публикации", "Опубликовано повторно", "запрос на удаление"],
    "zh": ["备注", "当事人告知的帖子", "已被转载到其他网站", "删除请求"],
    "fr": ["Note", "déjà signalé à l’hébergeur", "Société", "vidéo"],
}
SAVED = [
    ("ja", "cp932"),
    ("ja", "euc_jp"),
    ("ko", "cp949"),
    ("ru", "cp1251"),
    ("zh", "gbk"),
    ("fr", "cp1252"),
]
SAVED += [(language, encoding) for language in NOTES for encoding in ("utf-8", "utf-8-sig", "utf-16")]


@pytest.mark.parametrize("count", [3, 3000])
@pytest.mark.parametrize(("language", "encoding"), SAVED)
def test_a_table_is_read_in_the_encoding_of_its_country(language, encoding, count):
    heading, *notes = NOTES[language]
    rows = [("URL", heading), *((f"https://board.test/thread/{n}", notes[n % 3]) for n in range(count))]
    saved = "\r\n".join(map(",".join, rows)).encode(encoding)
    assert [row.cells for row in tables.read(saved)] == rows


def test_a_charset_named_in_an_address_is_not_the_files():
    text = "https://a.test/?charset=cp1251,掲示板\n"
    assert decode(text.encode()) == text


def test_a_secret_is_never_guessed_at():
    text = "PASSWORD=pässwörd\n"
    assert [decode(text.encode(each), UNICODE) for each in ("utf-8", "utf-8-sig", "utf-16")] == [text] * 3
    assert decode(text.encode("cp1252"), UNICODE) is None
    assert decode(b"", UNICODE) == ""
