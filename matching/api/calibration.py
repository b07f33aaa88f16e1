from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from matching.search import calibrations
from protection.staff.api.base import ApiView
from protection.staff.roles import Role


class CalibrationFileSerializer(s.Serializer):
    file = s.FileField()


class Calibration(ApiView):
    roles = {"POST": [Role.ADMIN], "DELETE": [Role.ADMIN]}

    @extend_schema(request={"multipart/form-data": CalibrationFileSerializer}, responses={204: None})
    def post(self, request: Request) -> Response:
        """Adopts the file that `protection calibrate` wrote. Every source is then searched again."""
        file = self.parse(CalibrationFileSerializer)["file"]
        calibrations.adopt(file.read(calibrations.MAX_FILE_BYTES + 1), actor=self.actor)
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Returns to the shipped calibration."""
        calibrations.adopt(None, actor=self.actor)
        return Response(status=204)
