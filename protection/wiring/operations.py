"""What `protection.operations` does when a lower package calls a hook."""

from protection.audit import chain
from protection.operations import troubles, webhooks
from protection.portal import frame


def connect() -> None:
    chain.recorded.connect(webhooks.follow_audit)
    frame.warnings.connect(troubles.warning)
