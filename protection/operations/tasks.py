"""The stream of webhook deliveries."""

from protection.jobs import streams
from protection.jobs.models import Queue
from protection.operations.webhooks import deliveries, subscriptions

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
