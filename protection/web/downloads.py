"""Responses that carry case data as a file or a picture."""

import base64
from dataclasses import dataclass, field

from django.http import HttpResponse
from django.utils.http import content_disposition_header


def attachment(data: bytes, filename: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=filename) or "attachment"
    headers = {"Content-Disposition": disposition, "Cache-Control": "no-store"}
    return HttpResponse(data, content_type=content_type, headers=headers)


def picture(jpeg: bytes) -> HttpResponse:
    """Only for a JPEG that an analyser encoded: never the bytes that a site or a client sent."""
    return HttpResponse(jpeg, content_type="image/jpeg", headers={"Cache-Control": "no-store"})


@dataclass(frozen=True)
class Attachment:
    """What an export gives, to the portal and to the API."""

    data: bytes = field(repr=False)
    name: str
    content_type: str

    def download(self) -> HttpResponse:
        return attachment(self.data, self.name, self.content_type)


def data_uri(jpeg: bytes | None) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" if jpeg else ""
