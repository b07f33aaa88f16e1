import base64
import re
from email.header import Header

import pytest

from takedowns.inbox.parsing import sandbox
from takedowns.inbox.parsing.__main__ import parse
from takedowns.inbox.sorting import kinds
from takedowns.sites.replies import tickets
from tests import material
from tests.takedowns.builders import picture
from tests.takedowns.inbox.letters import bounce, message, reply

# Model-written and model-labelled.
REPLIES = {
    "removed": [
        "Hello,\n\nThe content has been removed.\n\nRegards",
        "We've taken the video down and banned the account.",
        "Thanks for the report. We removed it. In future, please use our abuse form.",
        "Removed.",
        "The reported URLs are no longer available on our service.",
        "Files deleted, sorry for the trouble",
        "After review we found that it violates our rules, so it was\ndisabled this morning.",
        "ご連絡ありがとうございます。\n該当の投稿は削除いたしました。",
        "ご指摘の画像につきまして、本日、削除対応を\n完了いたしました。",
        "対象の記事に送信防止措置を講じましたのでお知らせします。",
        "該当スレッドは削除済みです。",
        "当該動画を非公開にさせていただきました。ご不明な点はフォームよりお問い合わせください。",
    ],
    "refused": [
        "We reviewed the content and found that it does not violate our terms.",
        "We will not remove this content without a court order.",
        "Your request has been denied. You can appeal by using this form: https://board.test/appeal",
        "The post has not been removed, as it is lawful here.",
        "We're unable to take action on this report.",
        "確認いたしましたが、規約違反は認められませんでした。",
        "誠に恐れ入りますが、削除のご要望にはお応えいたしかねます。",
        "検討の結果、今回は削除を見送らせていただきます。",
        "当サイトでは投稿の削除は行っておりません。",
    ],
    "use_form": [
        "We do not accept removal requests by email. Please use our form at https://board.test/report",
        "To have content removed, submit a request through our abuse portal.",
        "Please file your complaint here: https://board.test/dmca",
        "削除のご依頼は下記の専用フォームよりお願いいたします。\nhttps://board.test/form",
        "メールでの削除依頼には対応できません。削除依頼フォームからご申請ください。",
    ],
    "needs_more": [
        "Could you please provide the exact URLs of the images?",
        "We cannot remove it unless you send proof of identity.",
        "We need a signed authorization from the person shown.",
        "Which post do you mean?",
        "お手数ですが、本人確認書類の写しをご送付ください。",
        "該当の投稿を特定できませんでした。URLをお知らせいただけますでしょうか。",
        "代理でのご依頼には委任状が必要です。",
    ],
    "acknowledgement": [
        "We have received your request (#48213) and will review it shortly.",
        "Thank you. If the content violates our rules, it will be removed. We are looking into it.",
        "Your report is under review. We'll let you know once it has been removed.",
        "We have forwarded your complaint to our customer.",
        "お問い合わせを受け付けました。内容を確認のうえ、順次対応いたします。",
        "削除依頼を受領しました。削除が完了しましたらご連絡いたします。本メールへの返信には対応できません。",
    ],
    "other": ["Who is this?", "Cheap watches, this week only!", "いつもお世話になっております。"],
}


def kind(raw, ours=""):
    return kinds.kind_of(parse(raw), ours)


@pytest.mark.parametrize(("wanted", "texts"), REPLIES.items())
def test_replies_are_sorted_in_both_languages_and_any_japanese_charset(wanted, texts):
    for charset in ("utf-8", "iso-2022-jp", "shift_jis", "euc-jp"):
        assert {text: kind(reply(text, charset=charset)) for text in texts} == dict.fromkeys(texts, wanted)


@pytest.mark.parametrize(
    "text",
    [
        "Noted, we will look into it.\n\nOn 3 May 2026, Desk <desk@support.test> wrote:\n> It has been "
        "removed elsewhere.",
        "On 3 May 2026, Desk <desk@support.test> wrote:\n> It has been removed elsewhere.\n\nWe will look "
        "into it.",
        "確認いたします。\n\n-----Original Message-----\n他のサイトでは削除されました。",
        "We will look into it.\n\nThe same file has been removed\nby other sites.",
    ],
)
def test_what_a_reply_quotes_does_not_sort_it(text):
    assert kind(reply(text), ours="The same file has been removed by other sites.") == "acknowledgement"


def test_automatic_reply_is_an_acknowledgement_unless_it_says_that_mail_is_not_read():
    automatic = {"Auto_Submitted": "auto-replied"}
    assert kind(reply("Offending posts are removed. You may use our form.", **automatic)) == "acknowledgement"
    assert kind(reply("This mailbox is not monitored. Use our form.", **automatic)) == "use_form"
    assert kind(reply("It has been removed.", Auto_Submitted="auto-generated")) == "removed"


def test_person_who_writes_from_postmaster_or_forwards_a_bounce_is_no_mail_server():
    assert kind(reply("It has been removed.", sender="postmaster@board.test")) == "removed"
    forward = message("What is this?", subject="Fwd: Undelivered Mail Returned to Sender")
    forward.add_attachment(bounce("Subject: x\n\nx"), "message", "rfc822", cte="8bit")
    assert kind(forward.as_bytes()) == "other"


def _label(path):
    """By what each server itself declares: its Action field, or else its subject."""
    raw = path.read_bytes().lower()
    if path.name.startswith(("is-not", "rfc3834")):
        return "other" if path.name.startswith("is-not") else "acknowledgement"
    if actions := re.findall(rb"^action: *(\w+)", raw, re.MULTILINE):
        return "bounce" if b"failed" in actions else "delayed"
    if event := re.search(rb'notificationtype":"(complaint|delivery)', raw):
        return "other" if event[1] == b"complaint" else "acknowledgement"
    subject = re.search(rb"^subject:(.*)", raw, re.MULTILINE)[1]
    return "delayed" if re.search(rb"warning|delay", subject) else "bounce"


def test_real_bounces_and_delay_warnings_are_sorted():
    files = material.evaluation_files("mail", "*.eml", 100)
    wrong = [path.name for path in files if kind(path.read_bytes()) != _label(path)]
    assert len(wrong) <= 0.03 * len(files), wrong


def test_windows_characters_in_iso_2022_jp_are_read():
    words = b"\x1b$B-!:o=|$7$^$7$?\x1b(I12\x1b(B"
    subject = b"=?ISO-2022-JP?B?" + base64.b64encode(words) + b"?="
    mail = parse(b"Subject: Re: " + subject + b"\nContent-Type: text/plain; charset=ISO-2022-JP\n\n" + words)
    assert (mail.subject, mail.text) == ("Re: ①削除しましたｱｲ", "①削除しましたｱｲ")
    assert parse("Subject: 削除の件\n\n削除しました".encode()).subject == "削除の件"


def test_display_name_cannot_pose_as_the_address():
    name = Header("abuse@board.test <abuse@board.test>", "utf-8").encode()
    assert parse(f"From: {name} <x@forger.test>\n\nHello".encode()).sender == "x@forger.test"


def test_html_becomes_text_and_no_picture_is_kept():
    encoded = base64.b64encode(picture(1)).decode()
    markup = (
        f'<style>p{{}}</style><p>Use <a href="https://board.test/form">our form</a><br>soon'
        "<script>x()</script>"
        f'<img src="https://board.test/seen.gif"><img src="data:image/jpeg;base64,{encoded}">'
        "<blockquote><p>Old</p><p>words</p></blockquote>"
    )
    mail = message(markup, subtype="html")
    mail.add_attachment(picture(1), "image", "jpeg", filename="写真.jpg")
    read = parse(mail.as_bytes())
    assert re.sub("\n+", "\n", read.text) == "Use our form <https://board.test/form>\nsoon\n> Old\n> words"
    assert read.attachments == ["写真.jpg"]
    pasted = parse(reply(f"Returned:\n{mail.as_string()}\ndata:image/jpeg;base64,{encoded}"))
    assert encoded[:40] not in pasted.text and len(pasted.text) < len(mail.as_string()) / 2


def test_mail_past_a_limit_is_kept_with_its_headers(monkeypatch):
    head = b"From: a@board.test\nSubject: Tangled\n"
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(3000))
    read = sandbox.parse(head + nested)
    assert (read.subject, read.text, read.cut) == ("Tangled", "", True)
    monkeypatch.setattr(sandbox, "MEMORY_BYTES", 100 << 20)
    assert sandbox.parse(head + b"\n" + b"ab\n" * 8_000_000).text == ""


@pytest.mark.parametrize(
    ("subject", "text", "numbers"),
    [
        ("[Board] Re: request (#48213)", "", ["48213"]),
        ("[1-2345000012345] Your request", "", ["1-2345000012345"]),
        ("Re: ABCD-2345-6789", "Your ticket number is AB-20417.", ["AB-20417"]),
        ("ご連絡", "お問い合わせ番号：２６０４１７－００３", ["260417-003"]),
        ("Report (2026-04-17)", "Request 2026 about https://board.test/?case=48213, post #4455", []),
    ],
)
def test_ticket_numbers_are_told_from_dates_references_and_addresses(subject, text, numbers):
    assert tickets.in_mail(subject, text) == numbers
