"""Has the mirror image embedded of those turned and covered faces that only just miss a client."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matching.vision.analyser import Analyser
from matching.vision.faces.gallery import Gallery
from matching.vision.results import Analysis, Failure

# A second look takes about half as long as a web photo, so this share of them costs well under a tenth.
HURRIED_SHARE = 1 / 8


def with_second_looks(
    analyser: Analyser,
    files: Sequence[bytes],
    results: Sequence[Analysis | Failure],
    gallery: Gallery[Any],
    *,
    hurried: bool = False,
) -> list[Analysis | Failure]:
    """The results again. When `hurried`, only the nearest misses get one."""
    faces = {n: list(result.faces) for n, result in enumerate(results) if isinstance(result, Analysis)}
    places = [(number, place) for number, own in faces.items() for place in range(len(own))]
    near = gallery.near_misses([faces[number][place] for number, place in places])
    for row in near[: round(len(files) * HURRIED_SHARE)] if hurried else near:
        number, place = places[row]
        face = faces[number][place]
        if not isinstance(variants := analyser.variants(files[number], [face]), Failure):
            faces[number][place] = replace(face, mirrored=variants[0].mirrored)
    return [
        replace(result, faces=tuple(faces[number])) if isinstance(result, Analysis) else result
        for number, result in enumerate(results)
    ]
