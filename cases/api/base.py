from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.response import Response

from cases.access import case_for, read_case
from cases.api.serializers import CaseStateSerializer
from cases.models import Case
from protection.staff.api.base import ApiView
from protection.staff.roles import Role

CASEWORKERS = [Role.CASEWORKER]
SUPERVISORS = [Role.SUPERVISOR]


class CaseView(ApiView):
    """A route under `cases/{case_id}/`."""

    @property
    def case(self) -> Case:
        return case_for(self.actor, self.kwargs["case_id"])

    def read(self, part: str) -> Case:
        return read_case(self.actor, self.kwargs["case_id"], part)

    def child(self, rows: Any) -> Any:
        return get_object_or_404(rows, pk=self.kwargs["id"])


def state_of(case: Case, status: int = 200) -> Response:
    return Response(CaseStateSerializer(case).data, status)
