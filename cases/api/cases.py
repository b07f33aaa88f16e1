"""Cases themselves: opening, finding, changing, ending and exporting."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from cases.api import input_serializers, serializers
from cases.api.base import CASEWORKERS, SUPERVISORS, CaseView, state_of
from cases.casework import codes, details, filters, lifecycle
from cases.models import Case
from cases.privacy import erasure, export
from cases.team import assignment
from protection.audit import listings
from protection.core.refusals import Refused
from protection.staff.api.base import ApiView
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import keys
from protection.web import downloads


class Cases(ApiView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(
        parameters=[input_serializers.CaseQuerySerializer], responses=serializers.CaseRowSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """Urgent cases first, then the newest, then those that have ended."""
        query = input_serializers.CaseQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        found: Any = filters.find(self.actor, **query.validated_data)  # the paginator takes any sequence
        rows: list[Case] = self.paginate_queryset(found) or []
        keys.preload(case.pk for case in rows)
        shown, searched = [case.pk for case in rows], bool(query.validated_data.get("text"))
        listings.record("cases.listed", shown, actor=self.actor, count=len(rows), searched=searched)
        return self.get_paginated_response(serializers.CaseRowSerializer(rows, many=True).data)

    @extend_schema(
        request=input_serializers.NewCaseSerializer, responses={201: serializers.CaseStateSerializer}
    )
    def post(self, request: Request) -> Response:
        """Registers a client, and assigns the case to the caller."""
        return state_of(
            lifecycle.register(**self.parse(input_serializers.NewCaseSerializer), actor=self.actor), 201
        )


class OneCase(CaseView):
    roles = {"GET": CASEWORKERS, "PATCH": CASEWORKERS}

    @extend_schema(responses=serializers.CaseSerializer)
    def get(self, request: Request, **_ids: Any) -> Response:
        return Response(serializers.CaseSerializer(self.read("overview")).data)

    @extend_schema(request=input_serializers.CaseChangeSerializer, responses=serializers.CaseSerializer)
    def patch(self, request: Request, **_ids: Any) -> Response:
        """Only a supervisor can clear `look_alike` or `age_in_doubt`.

        Without `reach`, `contact` replaces the whole text, and with it any “Do not contact me”.
        """
        case, body = self.case, self.parse(input_serializers.CaseChangeSerializer)
        values = {name: value for name, value in body.items() if value is not None}
        return Response(serializers.CaseSerializer(details.edit(case, actor=self.actor, **values)).data)


class Move(CaseView):
    roles = {"POST": CASEWORKERS}
    move: Callable[..., Case] | None = None

    @extend_schema(request=None, responses=serializers.CaseStateSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        """Moves the case to another state. `resume` also reopens a closed or withdrawn case."""
        assert self.move
        return state_of(self.move(self.case, actor=self.actor))


class Withdraw(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=input_serializers.WithdrawalSerializer, responses=serializers.CaseStateSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        """Ends every consent. Under a legal hold the withdrawal stands and only the erasure is refused."""
        case, erase = self.case, self.parse(input_serializers.WithdrawalSerializer)["erase"]
        case = lifecycle.withdraw(case, actor=self.actor)
        return state_of(erasure.erase(case, actor=self.actor) if erase else case)


class Caseworkers(ApiView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(responses=serializers.CaseworkerSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Those to whom a case can be assigned."""
        return self.listing(assignment.staff_with(Role.CASEWORKER), serializers.CaseworkerSerializer)


class Assignees(CaseView):
    roles = {"PUT": CASEWORKERS}

    @extend_schema(request=input_serializers.AssignmentSerializer, responses=serializers.CaseStateSerializer)
    def put(self, request: Request, **_ids: Any) -> Response:
        case, ids = self.case, set(self.parse(input_serializers.AssignmentSerializer)["assignees"])
        staff = list(Staff.objects.filter(pk__in=ids))
        if len(staff) != len(ids):
            raise Refused(
                "not_a_caseworker", _("A case can be assigned only to a caseworker or a supervisor.")
            )
        return state_of(assignment.assign(case, staff, actor=self.actor))


class LegalHold(CaseView):
    roles = {"PUT": SUPERVISORS}

    @extend_schema(request=input_serializers.LegalHoldSerializer, responses=serializers.CaseStateSerializer)
    def put(self, request: Request, **_ids: Any) -> Response:
        """Releasing the hold destroys the evidence that only it had kept."""
        return state_of(
            details.set_legal_hold(
                self.case, **self.parse(input_serializers.LegalHoldSerializer), actor=self.actor
            )
        )


class Receipt(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(request=None, responses={201: serializers.ReceiptSerializer})
    def post(self, request: Request, **_ids: Any) -> Response:
        """Issues the code that opens the client's page. Any earlier code stops working."""
        return Response({"code": codes.reissue_receipt(self.case, actor=self.actor)}, 201)


class Export(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(
        parameters=[input_serializers.ExportQuerySerializer], responses={(200, "application/zip"): bytes}
    )
    def get(self, request: Request, **_ids: Any) -> HttpResponse:
        """The client's copy of their data, without unconfirmed candidates."""
        case, query = self.case, input_serializers.ExportQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        data = export.archive(case, actor=self.actor, with_notes=query.validated_data["notes"])
        return downloads.attachment(data, f"{case.reference}.zip", "application/zip")
