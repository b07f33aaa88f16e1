"""The checks on a photo that is to become a reference."""

from matching.vision import copies
from matching.vision.faces import quality
from matching.vision.faces.pipeline import FacePipeline
from matching.vision.images import render
from matching.vision.images.decode import Picture
from matching.vision.results import Code, Portrait, Rejected

MIN_FACE_SIZE = quality.ENROLLED_SIZE
# Under half of what a press photo has: a blur of a fiftieth of the face, or a shake of a sixth.
MIN_SHARPNESS = 0.55
# The subject must be this many times as wide as anyone else, which is twice the area.
DOMINANCE = 1.4


def inspect(engine: FacePipeline, picture: Picture) -> Portrait:
    sightings, _ = engine.sight(picture.pixels, picture.scale)
    if not sightings:
        raise Rejected(Code.NO_FACE, "No face was found.")
    subject, *others = sightings
    if subject.size < MIN_FACE_SIZE:
        raise Rejected(Code.FACE_TOO_SMALL, f"The face is {int(subject.size)} px; it needs {MIN_FACE_SIZE}.")
    if any(other.size * DOMINANCE > subject.size for other in others):
        raise Rejected(Code.SEVERAL_FACES, "There are several faces, and none is clearly the subject.")
    if quality.sharpness(subject.aligned) < MIN_SHARPNESS:
        raise Rejected(Code.BLURRED, "The face is too blurred.")
    [face] = engine.embed([subject])
    crop = render.jpeg(render.face_crop(picture, face.box, face.landmarks, render.CROP_SIDE))
    variants = engine.variants(picture.pixels, subject.located.landmarks, covered=True)
    return Portrait(face, crop, copies.fingerprint(picture.pixels), variants)
