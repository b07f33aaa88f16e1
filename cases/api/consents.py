"""Consents and the authority to act."""

from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from cases.api import input_serializers, serializers
from cases.api.base import CASEWORKERS, CaseView
from cases.consent import authority, consents
from cases.models import ConsentKind
from protection.documents import pdf
from protection.web import downloads


class Consents(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=serializers.ConsentSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        """Every consent ever given, the newest first."""
        rows = self.read("consents").consents.select_related("wording").order_by("-given_at", "kind")
        return self.listing(rows, serializers.ConsentSerializer)

    @extend_schema(
        request=input_serializers.NewConsentSerializer, responses={201: serializers.ConsentSerializer}
    )
    def post(self, request: Request, **_ids: Any) -> Response:
        """Records that the client gave or renewed a consent, to the current text in their language."""
        given = consents.give(
            self.case, **self.parse(input_serializers.NewConsentSerializer), actor=self.actor
        )
        return Response(serializers.ConsentSerializer(given).data, 201)


class OneConsent(CaseView):
    roles = {"DELETE": CASEWORKERS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, kind: str, **_ids: Any) -> Response:
        """Withdraws one consent: `search`, `evidence`, `removal` or `naming`.

        Withdrawing `evidence` destroys the case’s evidence. Make a pack first.
        """
        if kind not in ConsentKind.values:
            raise Http404
        consents.withdraw(self.case, ConsentKind(kind), actor=self.actor)
        return Response(status=204)


class Authority(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=serializers.AuthoritySerializer)
    def get(self, request: Request, **_ids: Any) -> Response:
        if signed := authority.current(self.read("consents")):
            return Response(serializers.AuthoritySerializer(signed).data)
        raise Http404

    @extend_schema(
        request=input_serializers.SignatureSerializer, responses={201: serializers.AuthoritySerializer}
    )
    def post(self, request: Request, **_ids: Any) -> Response:
        """Records a signature that the client made in front of the caller."""
        signed = authority.sign(
            self.case, self.parse(input_serializers.SignatureSerializer)["signed_name"], actor=self.actor
        )
        return Response(serializers.AuthoritySerializer(signed).data, 201)


class AuthorityPdf(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(operation_id="cases_authority_pdf", responses={(200, pdf.CONTENT_TYPE): bytes})
    def get(self, request: Request, **_ids: Any) -> HttpResponse:
        return downloads.attachment(
            authority.export(self.case, actor=self.actor), "authority.pdf", pdf.CONTENT_TYPE
        )
