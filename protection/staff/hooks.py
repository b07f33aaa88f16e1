"""What the apps above do when an account changes."""

from protection.core.hooks import Hook
from protection.staff.models import Staff

# Called in the transaction that disables the account or ends its casework, to hand over its cases.
account_disabled: Hook[[Staff], None] = Hook()
# Whether there is work that only a supervisor could reach or do.
needs_supervisor: Hook[[], bool] = Hook()
# The organisation's own address, if it has given one.
organisation_email: Hook[[], str] = Hook()
