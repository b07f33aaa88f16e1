"""How recipients say each thing, in English and Japanese. A pattern is tried on one sentence."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


QUOTE_BEGINS = _any(
    r"^[-_= ]{2,}(original message|forwarded message|元のメッセージ|転送されたメッセージ|原文"
    r"|お問い?合わ?せ内容)",
    r"^(from|差出人|送信者) ?: .*@",
    r"^on .{5,150}wrote:$",
    r"^\d{4}[年/-]\d{1,2}[月/-]\d{1,2}.{0,120}(@.{1,80}|書きました|のメール|メッセージ):$",
    r"^[【■\[]?(お問い?合わ?せ|ご?依頼|送信)内容[】\]:]?$",
)
# What may happen, or usually does, has not happened.
SUPPOSED = _any(
    r"\b(if|once|when|whenever|whether|should (we|it|the|you)|in (the )?(case|event))\b",
    r"\bwould (have|be)\b|\b(removed|deleted) only\b",
    r"場合|次第|際は|際には|かどうか|ことがあ|可能性|であれば|ましたら",
)
_DONE = (
    r"(removed|deleted|disabled|suspended|blocked|unpublished|de-?listed|de-?indexed|purged"
    r"|taken (down|offline))"
)
_REMOVE = (
    r"(remov|delet|disabl|tak(e|ing) .{0,30}(down|action)|act\b|comply|honou?r|assist|help|process|accept)"
)
_NOT = r"(\bnot|n't|cannot|\bunable to|\bno longer)"
REMOVED = _any(
    rf"(\b(has|(?<!to )have|had)|'s|'ve)( \w+){{0,2}} {_DONE}",
    rf"\b(was|were|is now|are now|is already|are already|we|i|team|now|successfully)( \w+ly| just"
    rf"| already)? {_DONE}",
    rf"^\W*(?!to )(\w+ ){{0,3}}(?<!be )(?<!being ){_DONE}\b(?! (if|by|within|in))",
    r"\b(took|taken) .{0,40}\b(down|offline)\b|^\W*done\W*$|\bremoval (is|has been) complete",
    r"\b(is|are) (now )?(no longer (available|accessible|online|visible|up|public|on (our|the))|gone"
    r"|offline)",
    r"(削除|消去|非公開|非表示|公開停止|掲載停止|凍結|送信防止措置|アクセス制限|除外)"
    r"(の)?(対応|処理|措置|作業|手続き?|設定)?[をがはにと]?"
    r"((いた|致)?しました|させて(いただ|頂)きました|されました|済み?|(いた|致)?して(おり|あり)ます"
    r"|されて(おり|い)ます"
    r"|(完了|実施)((いた|致)?しました|して(おり|い)ます|です|の(お知らせ|ご連絡)|$)|(行い|講じ|なり|取り"
    r"|とり)ました|しておきました)",
    r"消しました|消しておきました|取り下げました|(掲載|公開|配信)を(停止|中止|終了)(いた|致)?しました",
)
NOT_REMOVED = _any(rf"(\bnot|n't|\bnever|\bno(thing|ne)?\b( \w+){{1,3}}) (\w+ ){{0,2}}{_DONE}", r"未削除")
_FORM = (
    r"(\bforms?\b|\bportal\b|\bwebform|report(ing)? (page|tool|system)"
    r"|(abuse|dmca|removal|takedown) (page|tool))"
)
USE_FORM = _any(
    rf"\b(use|using|submit\w*|resubmit|fill|complete|file|filed|via|through|visit|go to"
    rf"|send)\b.{{0,100}}{_FORM}",
    r"\b(re)?(submit|file|report)\b.{0,60}\b(at|here|via|through|using)\b.{0,40}https?://",
    r"(フォーム|専用ページ|申請ページ|通報ページ|削除依頼ページ|削除依頼板).{0,60}"
    r"(ください|下さい|お願い|のみ|受け?付けて|承って|必要)",
)
ONLY_FORM = _any(
    rf"\bonly\b|\bmust\b|unmonitored|{_NOT} (be )?(monitor|accept|process|read|review|handl)",
    r"のみ|終了しました|受け?付けて(おり|い)ません|承って(おり|い)ません|対応(でき|して(おり|い))ません|かねます",
)
FOR_OTHER_MATTERS = _any(
    r"(further|other|any|more) (questions|concerns|inquir)|in (the )?future|next time|appeal|disagree"
    r"|feedback|survey",
    r"異議|再審査|アンケート|今後|次回|不明な?点|その他|ご質問",
)
_DETAILS = (
    r"(\bid\b|identi|proof|evidence|url|link|address|detail|information|document|authori[sz]|signature|signed"
    r"|screenshot|copy|statement|power of attorney|timestamp)"
)
NEEDS_MORE = _any(
    rf"(please|kindly|(could|can|would) you|need you to|unless you|until you|must)( \w+){{0,2}}"
    rf" (provide|send|supply|attach|share|include|specify|submit|verify|give|resend)\b.{{0,80}}{_DETAILS}",
    r"(please|(could|can|would) you)( \w+)? (clarify|specify|tell us|let us know (which|where|what)"
    r"|confirm (that|whether|which|your))",
    rf"\b(we|i)('ll| \w+)? (need|require)\b.{{0,60}}{_DETAILS}",
    r"(more|additional|further) (information|details|documentation) (is |are )?(needed|required)"
    r"|\bis incomplete",
    r"\b(which|what) (\w+ )?(url|link|post|image|video|file|page)s?\b.*\?",
    r"(本人確認|身分証|証明|委任状|書類|資料|URL|アドレス|詳細|情報|理由|根拠|箇所|番号"
    r"|スクリーンショット).{0,60}"
    r"((送付|提出|提示|提供|教示|記載|添付|明記|返送|指定)(を|して|の上.{0,20})?|お(送り|知らせ|教え)|教えて"
    r"|送って)"
    r"(ください|下さい|いただ[きけ]|頂[きけ]|お願い|願い|が必要)",
    r"(本人確認|身分証|証明書|委任状|書類|資料|追加の?情報|URL).{0,20}(が必要|不足|をお願い)|特定(でき"
    r"|することができ)(ません|ず|なかった)",
)
NOTHING_MORE = _any(rf"{_NOT} (need|require)|\bno need", r"必要は?(あり|ござい)ません|不要")
REFUSED = _any(
    rf"(will not|won't|can ?not|can't|unable to|not able to|decided not to|not going to|refuse to|do not"
    rf"|don't)"
    rf"( be| be able to| \w+ly)? {_REMOVE}",
    rf"{_NOT} (\w+ ){{0,2}}(violat|breach|infring|go against|against our|qualify|meet (our|the))",
    rf"{_NOT} (be |been )?{_DONE}|{_NOT} (find|identify|see) (any|a) (violation|breach)",
    r"\bno (violation|breach|grounds|legal basis)|\bno (further )?action (will be|was|has been) taken"
    r"|\btake no action",
    r"\b(denied|declined?|rejected|dismissed|refused?)\b|\bwill (remain|stay)\b|\bstays? (up|online)",
    rf"{_NOT} (subject to|responsible for|host(ing|ed)?\b)|\b(without|only with"
    rf"|requires?) a (valid )?court order",
    r"(削除|除外|対応|措置|お応え|お受け|ご?要望|ご?希望|ご?依頼).{0,20}"
    r"(かねます|できません|出来ません|致しません|いたしません|しません|行いません|行えません"
    r"|行っておりません|られません"
    r"|見送|添え|沿え|困難|しないこと|行わない|講じない|対象外|対象では)",
    r"お断り|却下|(違反|侵害|抵触|該当).{0,20}(認められ|確認でき|判断でき|見受けられ|(して|しており"
    r"|してい))(ません|ない|ず|なかった)|該当しません|該当しない",
)
NO_REFUSAL = _any(
    r"(reply|respond)\b.{0,30}(this|every|each)|do not reply",
    r"返信|送信専用|個別の?(ご)?回答|休業|営業時間|土日",
)
ACKNOWLEDGED = _any(
    r"auto(matic|mated)?[- ]?(reply|response|message)|out of (the )?office|\baway (until|from)|on (vacation"
    r"|leave|holiday)",
    r"\breceived\b|\breceipt\b|(ticket|case|request) .{0,30}(created|opened|logged)|(being|under) (review"
    r"|investigat)",
    r"(will|'ll|are|'re|is) (\w+ )?(review|investigat|look\w* into|get back|respond|be in touch|be (removed"
    r"|reviewed)|remove)",
    r"(forwarded|passed) .{0,60}\bto\b",
    r"自動(返信|応答|送信|配信)|不在|休暇|休業|受け?付け?((いた|致)?し)?ました|受付完了|受領|受理|承りました"
    r"|拝受",
    r"(確認|調査|検討|対応)(中|の上|のうえ|して(おり|い)ます|(いた|致)?します|させて(いただ|頂)きます)|順次"
    r"|お待ち|転送",
)
AUTOMATIC_SUBJECT = _any(r"auto(matic|mated)?[- ]?(reply|response)|out of (the )?office|自動(返信|応答)|不在")
# Mail that asks for a rating repeats the words of every outcome.
SURVEY = _any(
    r"survey|feedback|\brate (our|your|us)|how did we do|satisf|newsletter|アンケート|満足度|メルマガ"
    r"|メールマガジン"
)
