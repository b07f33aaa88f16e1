"""What an export gives, to the portal and to the API."""

from dataclasses import dataclass, field

from django.http import HttpResponse

from protection.web import downloads


@dataclass(frozen=True)
class File:
    data: bytes = field(repr=False)
    name: str
    content_type: str

    def download(self) -> HttpResponse:
        return downloads.attachment(self.data, self.name, self.content_type)
