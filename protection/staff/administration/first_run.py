"""The links that commands print: for the first admin, and for accounts made on the server."""

from django.conf import settings

from protection.staff.administration import invitations
from protection.staff.models import Staff
from protection.staff.roles import Role

ADDRESS_FILE = "address.txt"
DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def announcement(address: str) -> str | None:
    """What `serve` prints while there is no admin. It notes the address for the links of later commands."""
    (settings.DATA_DIR / ADDRESS_FILE).write_text(address)
    if Staff.with_role(Role.ADMIN):
        return None
    return f"Open this one-time link to create the first admin:\n{link_for(None)}"


def link_for(staff: Staff | None) -> str:
    noted = settings.DATA_DIR / ADDRESS_FILE
    address = settings.PUBLIC_URL or (noted.read_text().strip() if noted.is_file() else DEFAULT_ADDRESS)
    return address + invitations.issue(staff)
