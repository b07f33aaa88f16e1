from django.db import models

from protection.vault.fields import SealedText


class NeutralMail(models.Model):
    """A client's wish to be told by mail that a message is waiting.

    The row outlasts the wish, so that turning it off and on again does not bring a second mail that day.
    """

    case = models.OneToOneField("cases.Case", models.CASCADE, primary_key=True, related_name="+")
    # Empty while it is off.
    address = SealedText("neutral_mail.address", default="")
    # The mail server refused the address for good.
    is_refused = models.BooleanField(default=False)
    # When a mail last left, or may have.
    sent_at = models.DateTimeField(null=True)
    # Messages up to this moment need no further mail.
    announced_until = models.DateTimeField()
