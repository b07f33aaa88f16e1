"""Ways in which people paste addresses, for the parser's tests and for those of each form."""

from urllib.parse import quote

A, B, FILE = "https://board.test/post/1", "https://other.test/t/2?a=1&b=2", "https://img.test/1.jpg"


def encoded(url):
    return quote(url, safe="")


def spelt(url):
    return quote(url, safe="%/:?=&#()")


def safe_link(url):
    data = "data=05%7C02%7Cstaff%40desk.test%7C0&sdata=abc%3D&reserved=0"
    return f"https://jpn01.safelinks.protection.mail.test/?url={encoded(url)}&{data}"


WHOLE = [
    "https://b.test/#/post/123",
    "https://b.test/#!/post/123",
    "https://b.test/thread/9#p101",
    "https://locker.test/file/abc#k3Y_x-9QzT0aB7cD-",
    "https://b.test/wiki/Foo_(bar)",
    "https://b.test/img(1).jpg",
    "https://b.test/a,w_1,h_1/x;id=2",
    "https://b.test/?a[]=1&filter[size]=2&copy=1&reg=jp",
    "https://b.test/watch?v=abc_",
    "https://b.test/it's/here",
    "https://b.test/@name/1",
    "https://b.test/login?next=https://other.test/a",
    "https://b.test/watch?v=1&ref=https%3A%2F%2Fother.test%2F",
    "https://b.test/search?q=https%3A%2F%2Fother.test%2F",
    "https://b.test/view?url=https%3A%2F%2Fimg.b.test%2F1.jpg",
    "https://archive.test/web/20240101000000/https://b.test/1",
    "https://b.test/?q=%8E%CA%90%5E",
    "http://127.0.0.1:8000/a",
    "http://[2001:db8::1]/a",
]
JAPANESE = [
    "https://b.test/写真",
    "https://b.test/タグ/夏の写真",
    "https://b.test/search?q=東京の写真&page=2",
    "https://b.test/search?q=はな",
    "https://b.test/のりこ",
    "https://b.test/wiki/東京_(地名)",
    "https://b.test/wiki/東京（地名）",
    "https://b.test/【画像】夏のまとめ",
    "https://b.test/2024年夏",
    "https://b.test/tag/Tシャツ",
    "https://b.test/IMG01の写真.jpg",
    "https://b.test/今日は、晴れ.html",
    "https://b.test/写真100枚まとめ",
    "https://b.test/ｐｈｏｔｏ．ｊｐｇ",
    "https://b.test/café",
    "https://b.test/фото/1",
    "https://b.test/사진",
]
AROUND = [
    *(
        "掲示板（{}）です",
        "{}に載っています",
        "{}です。",
        "{}を削除してください",
        "「{}」",
        "【{}】",
        "URL：{}",
    ),
    *(
        "{}（削除済み）",
        "{}(削除済み)",
        "{}←これ",
        "{}😢",
        "{}。よろしくお願いします",
        "{}　削除済み",
        "・{}",
    ),
    *("{}の3枚目に写っています", "{}、あとは不明です", "これ→{}！", "{}에 있습니다"),
    *(
        "see {}.",
        "({})",
        "(see {}).",
        "{}, and more",
        "{}!",
        "{}?",
        "<{}>",
        "<URL:{}>",
        '"{}"',
        "'{}'",
        "“{}”",
    ),
    *("‘{}’", "`{}`", "**{}**", "_{}_", "1. {}", "> > {}", "| {} | note |", "|{}|note|", "<{}|the post>"),
    *("the post<{}>", "[{}]", "[the post]({})", '[the post]({} "title")', "[{0}]({0})", "[1]: {}", "{}[1]"),
    *("[url]{}[/url]", "[URL={}]the post[/URL]", '[url="{}"]x[/url]', "[b]{}[/b]", "[quote=a]{}[/quote]"),
    *('<a href="{}">the post</a>', "<a class=x href='{}'>board.test/po…</a>", "<p>{}</p>", "{}<br>"),
    *("&lt;{}&gt;", '=HYPERLINK("{}","the post")', '{{"url": "{}"}}', "\ufeff{}\u200b", "\u202a{}\u202c"),
]
SAME = {
    **{around.format(A): A for around in AROUND},
    **{url: url for url in WHOLE},
    **{url: spelt(url) for url in JAPANESE},
    **dict.fromkeys(
        [
            "ｈｔｔｐｓ：／／ｂｏａｒｄ．ｔｅｓｔ／ｐｏｓｔ／１",
            "掲示板（ｈｔｔｐｓ：／／ｂｏａｒｄ．ｔｅｓｔ／ｐｏｓｔ／１）です",
            "https://ｂｏａｒｄ．ｔｅｓｔ／ｐｏｓｔ／１",
            "ｂｏａｒｄ．ｔｅｓｔ／ｐｏｓｔ／１",
            "hxxps://board[.]test/post/1",
            "hXXps[://]board(dot)test/post/1",
            "ttps://board.test/post/1",
            "tps://board.test/post/1",
            "h ttps://board.test/post/1",
            "HTTPS://Board.Test:443/x/../post/1",
            "https://https://board.test/post/1",
            "https://bo\u200bard.test/po\u00adst/\u200d1",
            "https:\\/\\/board.test\\/post\\/1",
            "board.test/post/1",
            "掲示板board.test/post/1に載っています",
            "<https://board.test/po\n> st/1>",
        ],
        A,
    ),
    B.replace("&", "&amp;"): B,
    B.replace("&", "&amp;amp;"): B,
    B.replace("&", "\\u0026"): B,
    "https://b.test/a\\_b": "https://b.test/a_b",
    "https://b.testに載っています": "https://b.test/",
    "https://b.test/a/に載っています": "https://b.test/a/",
    "https://b.test/#/post/123です": "https://b.test/#/post/123",
    "（https://b.test/写真）です": spelt("https://b.test/写真"),
    "https://b.test/写真。": spelt("https://b.test/写真"),
    "(https://b.test/wiki/Foo_(bar))": "https://b.test/wiki/Foo_(bar)",
    "[x](https://b.test/wiki/Foo_(bar))": "https://b.test/wiki/Foo_(bar)",
    f"[img]{FILE}[/img]": FILE,
    f"![photo]({FILE})": FILE,
    f'<img src="data:image/gif;base64,R0" data-src="{FILE}">': FILE,
    f"{FILE}の画像": FILE,
    f"{FILE}(deleted)": FILE,
    "https://img.test/IMG 0012.jpg": "https://img.test/IMG%200012.jpg",
    "https://img.test/photo (1).jpg": "https://img.test/photo%20(1).jpg",
    "https://img.test/Screen Shot at 10.00.png": "https://img.test/Screen%20Shot%20at%2010.00.png",
    "https://日本語.jp/a": "https://xn--wgv71a119e.jp/a",
    "https://日本語.jpに載っています": "https://xn--wgv71a119e.jp/",
    "https://www.日本語.jp/a": "https://www.xn--wgv71a119e.jp/a",
    "日本語.jp/a": "https://xn--wgv71a119e.jp/a",
    "ｈｔｔｐｓ：／／ａーｂ．ｔｅｓｔ／": "https://a-b.test/",
}
WRAPPED = {
    safe_link(B): B,
    safe_link(safe_link(f"{A}#p2")): f"{A}#p2",
    safe_link(f"https://www.search.test/url?q={encoded(B)}&sa=D"): B,
    safe_link("https://b.test/a%20b?q=%8E%CA%90%5E"): "https://b.test/a%20b?q=%8E%CA%90%5E",
    f"https://filter.test/check?u={encoded(A)}&e=staff%40desk.test": A,
    "https://urldefense.filter.test/v2/url?u=https-3A__other.test_t_2-3Fa-3D1-26b-3D2&d=Dw&c=x": B,
    "https://urldefense.test/v3/__https://board.test/post/1*p2__;Iw!!abc!def$": f"{A}#p2",
    f"https://www.search.test/url?sa=t&q=&url={encoded(A)}&usg=x": A,
    "https://www.search.test/url?q=https://other.test/t/2?a%3D1%26b%3D2&sa=D&usg=x": B,
    "https://www.search.test/amp/s/board.test/post/1": A,
    "https://www.search.test/ck/a?p=1&u=a1aHR0cHM6Ly9ib2FyZC50ZXN0L3Bvc3QvMQ&ntb=1": A,
    f"https://r.search.test/_ylt=x/RV=2/RU={encoded(A)}/RK=2/RS=x": A,
    f"https://l.social.test/l.php?u={encoded(B)}&h=AT0": B,
    f"https://video.test/redirect?event=x&q={encoded(A)}": A,
    f"http://jump.forum.test/?{B}": B,
    f"https://art.test/jump.php?{encoded(B)}": B,
    f"https://forum.test/out?url={B}": B,
    f"https://forum.test/redirect/{A}": A,
    f"https://secure-web.filter.test/1abc/{encoded(B)}": B,
    "http://ime.test/board.test/post/1": A,
}
SEVERAL = [
    *("{}、{}", "{},{}", "{};{}", "{}|{}", "{} {}", "{}{}", "{}と{}です", "「{}」「{}」", "{}\r\n{}"),
    *(
        "[url]{}[/url][url]{}[/url]",
        "[a]({})[b]({})",
        "（{}）（{}）",
        "{}・{}",
        "①{}②{}",
        "[url={}]open, and {}",
    ),
]
DAMAGED = {
    "https://board.test/post/12…": "cut_short",
    "https://board.test/po...": "cut_short",
    "https://board.test/.../1.jpg": "cut_short",
    "https://board.test/%E5%86%99%E7%9C": "cut_short",
    "https://board.test/%E5%86%99%E": "cut_short",
    '=HYPERLINK("https://board.test/post/"&A2)': "cut_short",
    safe_link("https://board.test/po…"): "cut_short",
    "https://user:secret@board.test/": "password",
    "https:/board.test/1": "malformed",
    "https//board.test/1": "malformed",
    "htps://board.test/1": "malformed",
    "blob:https://board.test/550e8400": "malformed",
    "ftp://board.test/1": "malformed",
    "https://board": "malformed",
    "https://www,board.test/1": "malformed",
    "https://board..test/1": "malformed",
    "https://board.test:99999/": "malformed",
    "https://999.1.1.1/": "malformed",
    "https://board.test/\ufffd\ufffd": "malformed",
    "https://board.test/" + "a" * 9000: "malformed",
}
# What a person is asked to choose from.
UNSURE = {
    f"{A}の画像": [A, spelt(f"{A}の画像")],
    f"{A}削除済み": [spelt(f"{A}削除済み"), A],
    "https://b.test/写真に載っています": [
        spelt("https://b.test/写真"),
        spelt("https://b.test/写真に載っています"),
    ],
    f"{A}/{FILE}": [f"{A}/{FILE}", f"{A}/", FILE],
    f"{A} 2.jpg": [f"{A}%202.jpg", A],
    "> https://b.test/2024/05/a-long-\n> title/2": [
        "https://b.test/2024/05/a-long-title/2",
        "https://b.test/2024/05/a-long-",
    ],
    "https://b.test/wiki/Foo_(bar": ["https://b.test/wiki/Foo_(bar)", "https://b.test/wiki/Foo_(bar"],
    "https://b.test/tag/は": ["https://b.test/tag/", spelt("https://b.test/tag/は")],
    "https://b.test/?q=東京 夏": [spelt("https://b.test/?q=東京 夏"), spelt("https://b.test/?q=東京")],
    "https://board.test /post/1": [A, "https://board.test/"],
    "https://board.con/1": ["https://board.con/1"],
}
PAIRED = [
    f"[url={A}][img]{FILE}[/img][/url]",
    f"[URL='{A}']\n[IMG width=100]{FILE}[/IMG]\n[/URL]",
    f"[![photo]({FILE})]({A})",
    f'<a href="{A}" target="_blank"><img alt="" src="{FILE}"></a>',
    f"https://www.search.test/imgres?imgurl={encoded(FILE)}&imgrefurl={encoded(A)}&h=1",
]
