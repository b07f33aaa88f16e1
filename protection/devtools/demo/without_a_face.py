"""The gallery's posts without a clear face: a mosaic over the eyes, the rest of a post, a product code."""

from contextlib import suppress

import cv2
import numpy as np

from cases.identity import terms
from cases.models import Case
from matching import engine
from matching.vision.errors import EngineError
from matching.vision.faces.kinds.covers import EyeMosaic
from matching.vision.images import render
from matching.vision.results import Analysis
from protection.devtools.demo.clients import REFERENCES, Cast
from protection.devtools.demo.drawn_people import portrait, scene
from protection.devtools.demo.practice_site import PracticeSite
from protection.staff.models import Staff

CODE = "DEMO-0001"
# As a site might write it.
WRITTEN = "Ｄｅｍｏ０００１"
STRANGER = 900


def _with_a_mosaic(jpeg: bytes) -> bytes | None:
    """None without the face models."""
    with suppress(EngineError):
        [found] = engine.analyser().analyse_images([jpeg])
        if isinstance(found, Analysis) and found.faces:
            pixels = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
            return render.jpeg(EyeMosaic().draw(pixels, np.array(found.faces[0].landmarks)))
    return None


def stage(cast: Cast, case: Case, gallery: PracticeSite, caseworker: Staff) -> None:
    """For the first client, before their approval."""
    terms.replace(case, [terms.NewTerm(CODE, search=True)], actor=caseworker)
    gallery.publish(scene(700), scene(701), scene(702), title=f"New · 新作 {WRITTEN}")
    if cast.drawn:
        gallery.publish(portrait(0, REFERENCES + 4), *map(scene, range(710, 715)), portrait(STRANGER))
        for take in range(REFERENCES + 5, REFERENCES + 8):
            if covered := _with_a_mosaic(portrait(0, take)):
                gallery.publish(covered)
