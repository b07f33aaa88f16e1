"""The state of the installation, for scripts."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from protection.jobs import ledger, streams
from protection.staff.api import ApiView
from protection.staff.roles import ANY_ROLE


class StatusSerializer(serializers.Serializer):
    pending = serializers.IntegerField(
        help_text="Work that is due or running. 0 when nothing is left for now."
    )
    dead = serializers.IntegerField(help_text="Jobs that kept failing.")
    scanned = serializers.IntegerField(help_text="Media items analysed.")


class Status(ApiView):
    roles = {"GET": ANY_ROLE}

    @extend_schema(responses=StatusSerializer)
    def get(self, request: Request) -> Response:
        # Counted first, so that an answer with nothing pending has final figures in the rest.
        pending = streams.pending_count()
        return Response({"pending": pending, "dead": ledger.dead_letters().count()})
