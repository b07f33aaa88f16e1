from django.db import models


class Policy(models.Model):
    """One row: what the admin decides about removal work. All that contacts others starts switched off."""

    reminder_days = models.PositiveSmallIntegerField(default=7)
    send_by_mail = models.BooleanField(default=False)
    ask_registries = models.BooleanField(default=False)
    timestamp_url = models.URLField(blank=True)

    @classmethod
    def current(cls) -> "Policy":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class Wording(models.Model):
    """The organisation's own template for a route, in place of the built-in one or in a new language."""

    name = models.CharField(max_length=24)
    language = models.CharField(max_length=12)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "language"], name="one_notice_wording")]
