from django.db import models


class Milestone(models.Model):
    """A step of the first-run checklist that leaves no other trace."""

    name = models.CharField(primary_key=True, max_length=64)
