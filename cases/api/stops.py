"""The client's own URLs that are still held back, and items that may show a minor."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from cases import minors
from cases.api import input_serializers, serializers
from cases.api.base import CASEWORKERS, SUPERVISORS, CaseView
from cases.casework import client_urls


class Addresses(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(responses=serializers.AddressSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        """URLs from the client that nothing has fetched yet."""
        return self.listing(client_urls.waiting(self.read("addresses")), serializers.AddressSerializer)


class DecideAddresses(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=input_serializers.AddressDecisionSerializer, responses={204: None})
    def post(self, request: Request, **_ids: Any) -> Response:
        """`remove` opens findings, `minor` stops the URLs, and `drop` forgets them."""
        case, body = self.case, self.parse(input_serializers.AddressDecisionSerializer)
        client_urls.DECISIONS[body["decision"]](case, body["addresses"], actor=self.actor)
        return Response(status=204)


class MinorStops(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(responses=serializers.MinorStopSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        stops = self.paginate_queryset(self.read("stops").minor_stops.all())
        shown = serializers.MinorStopSerializer(stops, many=True, context={"request": request})
        return self.get_paginated_response(shown.data)


class Refer(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=input_serializers.ReferralSerializer, responses=serializers.MinorStopSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        """Records the report to a hotline. It sends nothing."""
        stop = minors.refer(
            self.child(self.case.minor_stops),
            **self.parse(input_serializers.ReferralSerializer),
            actor=self.actor,
        )
        return Response(serializers.MinorStopSerializer(stop, context={"request": request}).data)


class ProposeLift(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=input_serializers.AgeEvidenceSerializer, responses=serializers.MinorStopSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        stop = self.child(self.case.minor_stops)
        stop = minors.propose_lift(
            stop, **self.parse(input_serializers.AgeEvidenceSerializer), actor=self.actor
        )
        return Response(serializers.MinorStopSerializer(stop, context={"request": request}).data)


class Lift(CaseView):
    roles = {"POST": SUPERVISORS}

    @extend_schema(request=None, responses=serializers.MinorStopSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        """Needs evidence of age that somebody else recorded."""
        stop = minors.lift(self.child(self.case.minor_stops), actor=self.actor)
        return Response(serializers.MinorStopSerializer(stop, context={"request": request}).data)
