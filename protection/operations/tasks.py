"""The stream of webhook deliveries, and when upkeep is needed."""

from protection.jobs import streams
from protection.jobs.models import Queue
from protection.operations import upkeep
from protection.operations.webhooks import deliveries, subscriptions

upkeep.declare_conditions()

streams.register(
    streams.Stream(
        name=subscriptions.STREAM,
        queue=Queue.CASEWORK,
        rows=deliveries.waiting,
        work=deliveries.work,
        give_up=deliveries.start_over,
        max_attempts=deliveries.MAX_ATTEMPTS,
        since="deliveries__at",
    )
)
