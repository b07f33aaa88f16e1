"""Photos, the identity check and its approval."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from cases.api import input_serializers, serializers
from cases.api.base import CASEWORKERS, SUPERVISORS, CaseView, state_of
from cases.identity import identity_check, photos
from protection.staff.roles import Role
from protection.web import downloads


class Photos(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}
    parser_classes = [MultiPartParser]

    @extend_schema(responses=serializers.SupervisedPhotoSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        supervises = self.actor.has_role(Role.SUPERVISOR)
        shape = serializers.SupervisedPhotoSerializer if supervises else serializers.PhotoSerializer
        return self.listing(self.read("photos").photos.all(), shape)

    @extend_schema(
        request=input_serializers.PhotoUploadSerializer, responses={201: serializers.PhotoSerializer}
    )
    def post(self, request: Request, **_ids: Any) -> Response:
        """The photo waits until `verify` covers it, even in a case that is already approved."""
        photo = photos.add(
            self.case, self.parse(input_serializers.PhotoUploadSerializer)["file"].read(), actor=self.actor
        )
        return Response(serializers.PhotoSerializer(photo).data, 201)


class OnePhoto(CaseView):
    roles = {"GET": CASEWORKERS, "DELETE": CASEWORKERS}

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    def get(self, request: Request, **_ids: Any) -> HttpResponse:
        return downloads.picture(photos.view(self.child(self.case.photos), actor=self.actor))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **_ids: Any) -> Response:
        photos.remove(self.child(self.case.photos), actor=self.actor)
        return Response(status=204)


class LeaveOut(CaseView):
    roles = {"POST": SUPERVISORS}

    @extend_schema(request=None, responses=serializers.PhotoSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        """Declines a photo that is waiting for approval."""
        case = self.case
        identity_check.decline(case, [self.child(photos.awaiting_approval(case)).pk], actor=self.actor)
        return Response(serializers.PhotoSerializer(self.child(case.photos)).data)


class Verify(CaseView):
    roles = {"POST": CASEWORKERS}

    @extend_schema(
        request=input_serializers.IdentityCheckSerializer, responses=serializers.CaseStateSerializer
    )
    def post(self, request: Request, **_ids: Any) -> Response:
        """Attests that the caller saw the client live and alone, and that each photo is of them, adult."""
        return state_of(
            identity_check.verify(
                self.case, **self.parse(input_serializers.IdentityCheckSerializer), actor=self.actor
            )
        )


class Approve(CaseView):
    roles = {"POST": SUPERVISORS}

    @extend_schema(request=input_serializers.ApprovalSerializer, responses=serializers.CaseStateSerializer)
    def post(self, request: Request, **_ids: Any) -> Response:
        """Starts the search. A photo that matches another case is used only if `photos` names it."""
        return state_of(
            identity_check.approve(
                self.case, **self.parse(input_serializers.ApprovalSerializer), actor=self.actor
            )
        )
