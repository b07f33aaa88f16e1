"""Consents and the authority to act."""

from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from cases import authority, consent
from cases.api import answers, bodies
from cases.api.base import CASEWORKERS, CaseView
from cases.models import ConsentKind
from protection.web import downloads, pdf


class Consents(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=answers.ConsentSerializer(many=True))
    def get(self, request: Request, **_ids: Any) -> Response:
        """Every consent ever given, the newest first."""
        rows = self.read("consents").consents.select_related("wording").order_by("-given_at", "kind")
        return self.listing(rows, answers.ConsentSerializer)

    @extend_schema(request=bodies.NewConsentSerializer, responses={201: answers.ConsentSerializer})
    def post(self, request: Request, **_ids: Any) -> Response:
        """Records that the client gave or renewed a consent, to the current text in their language."""
        given = consent.give(self.case, **self.parse(bodies.NewConsentSerializer), actor=self.actor)
        return Response(answers.ConsentSerializer(given).data, 201)


class OneConsent(CaseView):
    roles = {"DELETE": CASEWORKERS}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, kind: str, **_ids: Any) -> Response:
        """Withdraws one consent: `search`, `evidence`, `removal` or `naming`.

        Withdrawing `evidence` destroys the case’s evidence. Make a pack first.
        """
        if kind not in ConsentKind.values:
            raise Http404
        consent.withdraw(self.case, ConsentKind(kind), actor=self.actor)
        return Response(status=204)


class Authority(CaseView):
    roles = {"GET": CASEWORKERS, "POST": CASEWORKERS}

    @extend_schema(responses=answers.AuthoritySerializer)
    def get(self, request: Request, **_ids: Any) -> Response:
        if signed := authority.current(self.read("consents")):
            return Response(answers.AuthoritySerializer(signed).data)
        raise Http404

    @extend_schema(request=bodies.SignatureSerializer, responses={201: answers.AuthoritySerializer})
    def post(self, request: Request, **_ids: Any) -> Response:
        """Records a signature that the client made in front of the caller."""
        signed = authority.sign(
            self.case, self.parse(bodies.SignatureSerializer)["signed_name"], actor=self.actor
        )
        return Response(answers.AuthoritySerializer(signed).data, 201)


class AuthorityPdf(CaseView):
    roles = {"GET": CASEWORKERS}

    @extend_schema(operation_id="cases_authority_pdf", responses={(200, pdf.CONTENT_TYPE): bytes})
    def get(self, request: Request, **_ids: Any) -> HttpResponse:
        return downloads.attachment(
            authority.export(self.case, actor=self.actor), "authority.pdf", pdf.CONTENT_TYPE
        )
