"""Whether and how a client may be contacted, as `Case.contact` holds it: one sentence, then free text."""

from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext_lazy as _


class WayToReach(models.TextChoices):
    """The labels are for staff. The client's form has its own."""

    UNSTATED = "unstated", _("Not stated")
    NONE = "none", _("Do not contact me")
    EMAIL = "email", _("Email is safe")
    PHONE = "phone", _("A phone call is safe")
    OTHER = "other", _("Another way is safe")


# A stored format, so not from the catalogue: rewording a translation must never lift a client's refusal.
_SENTENCES = {
    WayToReach.NONE: {
        "en": "Do not contact me. I will check my private page.",
        "ja": "連絡しないでください。自分で専用ページを確認します。",
    },
    WayToReach.EMAIL: {"en": "Email is safe", "ja": "メールなら安全です"},
    WayToReach.PHONE: {"en": "A phone call is safe", "ja": "電話なら安全です"},
    WayToReach.OTHER: {"en": "Another way is safe", "ja": "ほかの方法なら安全です"},
}


@dataclass(frozen=True)
class SafeContact:
    reach: WayToReach
    details: str

    @classmethod
    def read(cls, text: str) -> "SafeContact":
        """A refusal counts wherever it stands, since staff may have written round it.

        A permission counts only as a line of its own: "Email is safe only at work" must be read whole.
        """
        rest = text
        for sentence in _SENTENCES[WayToReach.NONE].values():
            rest = rest.replace(sentence, "")
        if rest != text:
            return cls(WayToReach.NONE, rest.strip())
        first, _break, rest = text.partition("\n")
        for reach, sentences in _SENTENCES.items():
            if first.strip() in sentences.values():
                return cls(reach, rest.strip())
        return cls(WayToReach.UNSTATED, text)

    def by(self, reach: WayToReach) -> "SafeContact":
        return SafeContact(reach, self.details)

    def written(self, language: str) -> str:
        sentences = _SENTENCES.get(self.reach, {"en": ""})
        return f"{sentences.get(language, sentences['en'])}\n{self.details}".strip()
