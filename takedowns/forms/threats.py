"""The form that attaches screenshots of threats."""

from django.utils.translation import gettext_lazy as _

from cases.forms.shared import PhotosForm, Uploads


class ThreatScreenshotsForm(PhotosForm):
    photos = Uploads(
        label=_("Screenshots of the threats"),
        help_text=_("PNG or JPEG, up to 10 at a time. Delete your own copies afterwards."),
        error_messages={"required": _("Choose at least one screenshot.")},
    )
