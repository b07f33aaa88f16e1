"""The way into the engine. Media is decoded only in child processes; this module stays light."""

import io
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import IO, Any, Self

import numpy as np

from matching.vision import limits
from matching.vision.config import VisionConfig
from matching.vision.device.searchers import Searchers
from matching.vision.errors import InvalidModel
from matching.vision.faces.kinds.covers import ON_REFERENCES
from matching.vision.images.formats import FormatKind, sniff
from matching.vision.models import store
from matching.vision.results import (
    Analysis,
    Box,
    CleanPhoto,
    Code,
    Face,
    Failure,
    Landmarks,
    Portrait,
    Probe,
    Variants,
)
from matching.vision.sandbox import messages
from matching.vision.sandbox.pool import Pool
from matching.vision.triage.content import Rating, read_manifest
from matching.vision.video.request import SearchVideo
from matching.vision.video.results import PIECE_SECONDS, VideoPiece

# The slowest honest item, 100 megapixels of HEIC, takes a fraction of this on a busy core.
DEADLINE_SECONDS = 60.0
# A piece of video may first have to read its way through gigabytes.
VIDEO_DEADLINES = 5
MAX_HASHES_PER_SECOND = 30
# Room for three copies of 100 megapixels, and the models.
MEMORY_CEILING_BYTES = 2 * 1024**3
# Pictures that one process takes through the search together, so that they share the GPU's runs.
GPU_PICTURES = 24
# On a CPU a few at a time spare the server some work, and keep each model in the cache.
CPU_PICTURES = 4
MAX_RENDER_SIDE = 4096

_TOO_LARGE = Failure(Code.FILE_TOO_LARGE, f"The file is over {limits.MAX_IMAGE_BYTES // 1024**2} MB.")
_MALFORMED = Failure(Code.CRASHED, "The analysis process sent a malformed answer.")


class Analyser:
    """A thread-safe pool of analysis processes.

    A fault in an item is returned as a `Failure`. A fault in the installation, such as missing
    models, is raised as an `errors.EngineError`, so that the caller can keep the item for later.
    """

    def __init__(
        self,
        config: VisionConfig,
        workers: int = 1,
        *,
        deadline: float = DEADLINE_SECONDS,
        batched: bool = False,
    ) -> None:
        """With `batched`, a CPU too is used the way a GPU is. That is slower, and serves to check it."""
        if workers < 1:
            raise ValueError("An analyser needs at least one worker.")
        self.config = config
        self.workers = workers
        self._deadline = deadline
        self._models: store.PreparedModels | None = None
        self._cpu_works = False
        self._searchers = Searchers(
            config, workers, self._start_with_models, VIDEO_DEADLINES * deadline, batched
        )
        # Someone is waiting for these, so they never queue behind a crawl.
        without_models = messages.Start(None, "cpu", 1.0, MEMORY_CEILING_BYTES, deadline)
        self._conversions = Pool(1, lambda: without_models)
        self._ratings = Pool(1, lambda: without_models)
        self._hashers = Searchers(
            replace(config, device="cpu"), workers, lambda: without_models, VIDEO_DEADLINES * deadline, False
        )

    @property
    def models(self) -> store.PreparedModels:
        """The models in use. It never downloads: see `store.ensure_models`."""
        self._models = self._models or store.find_models(self.config)
        if self._models is None:
            raise store.missing(self.config)
        return self._models

    def device(self) -> str:
        """`cpu` or `cuda`, as a loaded session reports it."""
        crew = self._searchers.crew()
        if crew.device:
            return crew.device.device
        if not self._cpu_works:
            with crew.images.process():
                self._cpu_works = True
        return "cpu"

    def device_state(self) -> messages.DeviceState | None:
        """The card and its counts, if one process runs the models for the others."""
        return self._searchers.state()

    def device_fault(self, *, at_work: bool = False) -> str:
        """Why the GPU is not in use, if it was tried; with `at_work`, only if it failed in use."""
        return self._searchers.fault if self._searchers.failed_at_work or not at_work else ""

    def analyse_images(
        self, items: Sequence[bytes], *, keypoints: bool = False, faces: bool = True, closely: bool = False
    ) -> list[Analysis | Failure]:
        """One result for each item, in order. The items are spread over the workers.

        With `faces` off it needs no models, and a result's lack of faces says nothing about its picture.
        With `closely`, a picture that gives no face is searched again for small faces that are turned.
        """
        processes = self._searchers if faces else self._hashers
        results = [_answer_without_decoding(item) for item in items]
        wanted = [item for item, result in zip(items, results, strict=True) if result is None]
        size = min(CPU_PICTURES, max(1, len(wanted) // (CPU_PICTURES * self.workers)))
        if wanted and processes.crew().device:
            size = GPU_PICTURES
        batches = [tuple(wanted[start : start + size]) for start in range(0, len(wanted), size)]
        analyse = partial(self._analyse_batch, processes, keypoints=keypoints, closely=closely)
        if len(batches) > 1 and self.workers > 1:
            with ThreadPoolExecutor(self.workers, "analyser") as threads:
                answers = list(threads.map(analyse, batches))
        else:
            answers = [analyse(batch) for batch in batches]
        flat = (answer for batch in answers for answer in batch)
        return [result or next(flat) for result in results]

    def inspect_portrait(self, data: bytes) -> Portrait | Failure:
        """The enrolment checks: `no_face`, `face_too_small`, `several_faces` and `blurred`."""
        portrait = self._ask(self._searchers, messages.InspectPortrait(data), Portrait, urgent=True)
        if isinstance(portrait, Failure):
            return portrait
        is_whole = portrait.variants and self._are_whole([portrait.variants], covered=True)
        return portrait if is_whole and self._plausible([portrait.face]) else _MALFORMED

    def variants(
        self, data: bytes, faces: Sequence[Face], *, covered: bool = False
    ) -> list[Variants] | Failure:
        """Embeds these faces of the picture mirrored and, with `covered`, with covers drawn on."""
        request = messages.LookAgain(data, tuple(face.landmarks for face in faces), covered)
        answer = self._ask(self._searchers, request, tuple[Variants, ...])
        if isinstance(answer, Failure):
            return answer
        return list(answer) if len(answer) == len(faces) and self._are_whole(answer, covered) else _MALFORMED

    def clean_photo(self, data: bytes) -> CleanPhoto | Failure:
        """An upload as an upright JPEG of bounded size, without metadata. It needs no models."""
        return self._ask(self._conversions, messages.Clean(data), CleanPhoto)

    def probe(self, data: bytes) -> Probe | Failure:
        """Whether the bytes decode as a picture or a video. It needs no models."""
        if (found := sniff(data)) and found.kind is FormatKind.VIDEO:
            return self.probe_video(io.BytesIO(data))
        return self._ask(self._conversions, messages.Identify(data), Probe)

    def render(
        self,
        data: bytes,
        box: Box | None = None,
        landmarks: Landmarks | None = None,
        *,
        max_side: int | None = None,
        blur: bool = False,
        grey: bool = False,
    ) -> bytes | Failure:
        """A JPEG of the picture, or of the face in `box`, upright given landmarks. It needs no models."""
        if max_side is not None and not 1 <= max_side <= MAX_RENDER_SIDE:
            raise ValueError(f"max_side must be from 1 to {MAX_RENDER_SIDE}.")
        return self._ask(
            self._conversions, messages.Render(data, box, landmarks, max_side, blur, grey), bytes
        )

    def rate_content(self, picture: bytes) -> float | None:
        """How urgent the operator's content model finds a picture, from 0 to 1. It needs no face models.

        None without such a model, or for a picture that cannot be rated. A bad manifest or model
        raises `errors.InvalidModel`.
        """
        if self.config.content_manifest is None:
            return None
        request = messages.Rate(picture, read_manifest(self.config.content_manifest))
        rating = self._ask(self._ratings, request, Rating | messages.BadModel)
        if isinstance(rating, messages.BadModel):
            raise InvalidModel(rating.problem)
        return None if isinstance(rating, Failure) else min(rating.urgency, 1.0)

    def analyse_video(
        self,
        file: IO[bytes],
        start: float = 0.0,
        seconds: float = PIECE_SECONDS,
        *,
        hashes_per_second: float = 2,
        faces: bool = True,
    ) -> VideoPiece | Failure:
        """Searches a video or an animated picture from `start`, for at most `seconds` of it.

        Go on from the answer's `resume_at`, and give each piece to `video.appearances.clients_in`.
        Only `seek` and `read` are called on the file, and never for more than a small part at once.
        With `faces` off its frames are only hashed, which needs no models.
        """
        if not (
            0 <= start < math.inf
            and 0 < seconds < math.inf
            and 0 < hashes_per_second <= MAX_HASHES_PER_SECOND
        ):
            raise ValueError("The start, the length or the rate of hashes is out of range.")
        request = SearchVideo(
            size=file.seek(0, io.SEEK_END),
            start=start,
            seconds=seconds,
            hashes_per_second=hashes_per_second,
            work_seconds=self._deadline,
            max_seconds=self.config.max_video_seconds,
            max_bytes=self.config.max_video_bytes,
        )
        processes = self._searchers if faces else self._hashers
        piece = processes.ask(request, VideoPiece, file)
        if isinstance(piece, Failure):
            return piece
        # An answer that did not move on would have its caller ask for ever.
        moves_on = piece.resume_at is None or start < piece.resume_at < request.max_seconds
        whole = all(track.faces and self._plausible(track.faces) for track in piece.tracks)
        return piece if moves_on and whole else _MALFORMED

    def video_pieces(
        self, file: IO[bytes], *, hashes_per_second: float = 2, faces: bool = True
    ) -> Iterator[VideoPiece | Failure]:
        """Every piece in turn. A failure is the last item."""
        start: float | None = 0.0
        while start is not None:
            piece = self.analyse_video(file, start, hashes_per_second=hashes_per_second, faces=faces)
            yield piece
            start = None if isinstance(piece, Failure) else piece.resume_at

    def probe_video(self, file: IO[bytes]) -> Probe | Failure:
        """Whether the file has a frame that decodes. It needs no models."""
        return self._conversions.ask(messages.IdentifyVideo(file.seek(0, io.SEEK_END)), Probe, file)

    def video_still(self, file: IO[bytes], seconds: float = 0.0) -> bytes | Failure:
        """The frame that is showing at that time, as an upright JPEG. It needs no models."""
        return self._conversions.ask(messages.Still(file.seek(0, io.SEEK_END), seconds), bytes, file)

    def busy_seconds(self) -> dict[str, float]:
        """For how long the processes that search pictures and videos have worked."""
        hashing = self._hashers.busy_seconds()
        return {kind: seconds + hashing[kind] for kind, seconds in self._searchers.busy_seconds().items()}

    def pids(self) -> list[int]:
        """The processes that are running now."""
        return [pid for pool in self._pools() for pid in pool.pids()]

    def close(self) -> None:
        for pool in self._pools():
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _pools(self) -> list[Searchers | Pool]:
        return [self._searchers, self._hashers, self._conversions, self._ratings]

    def _start_with_models(self) -> messages.Start:
        return messages.Start(self.models, "cpu", 1.0, MEMORY_CEILING_BYTES, self._deadline)

    def _ask(self, pool: Searchers | Pool, request: Any, reply: Any, *, urgent: bool = False) -> Any:
        if len(request.data) > limits.MAX_IMAGE_BYTES:
            return _TOO_LARGE
        return pool.ask(request, reply, urgent=urgent)

    def _analyse_batch(
        self, processes: Searchers, items: tuple[bytes, ...], keypoints: bool, closely: bool
    ) -> list[Analysis | Failure]:
        answer = processes.ask(messages.Analyse(items, keypoints, closely), tuple[Analysis | Failure, ...])
        if not isinstance(answer, Failure):
            faces = [face for result in answer if isinstance(result, Analysis) for face in result.faces]
            if len(answer) == len(items) and self._plausible(faces):
                return list(answer)
            answer = _MALFORMED
        if len(items) == 1:
            return [answer]
        # Any of them may be the cause, and only that one is to be lost.
        return [
            result for item in items for result in self._analyse_batch(processes, (item,), keypoints, closely)
        ]

    def _plausible(self, faces: Sequence[Face]) -> bool:
        """A vector of another length would break the matrix product for everything compared with it."""
        return all(
            face.vector.shape == (self.models.dimension,)
            and abs(np.linalg.norm(face.vector) - 1) < 1e-3
            and face.mirrored is None
            for face in faces
        )

    def _are_whole(self, answers: Sequence[Variants], covered: bool) -> bool:
        shapes = [(self.models.dimension,)] * (1 + covered * len(ON_REFERENCES))
        return all([vector.shape for vector in (each.mirrored, *each.covered)] == shapes for each in answers)


def _answer_without_decoding(data: bytes) -> Analysis | Failure | None:
    if (found := sniff(data)) and found.kind is FormatKind.VIDEO:
        return Analysis(0, 0, found.name, moving=True)
    return _TOO_LARGE if len(data) > limits.MAX_IMAGE_BYTES else None
