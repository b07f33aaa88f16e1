"""What the apps above do when an account changes."""

from protection.hooks import Hook
from protection.staff.models import Staff

# Called in the transaction that disables the account, so that its cases can be handed over.
account_disabled: Hook[[Staff], None] = Hook()
