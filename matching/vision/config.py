"""What an operator can set about the engine."""

from dataclasses import dataclass
from pathlib import Path

from matching.vision import limits

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class VisionConfig:
    cache_dir: Path
    model_dir: Path | None = None
    device: str = "auto"
    embedder_manifest: Path | None = None
    content_manifest: Path | None = None
    gpu_memory_share: float = 0.8
    # What lies beyond either is not searched, and the video is marked as partly searched.
    max_video_seconds: float = limits.MAX_VIDEO_SECONDS
    max_video_bytes: int = limits.MAX_VIDEO_BYTES

    def __post_init__(self) -> None:
        if self.device not in DEVICES:
            raise ValueError(f"The device must be one of {', '.join(DEVICES)}, not {self.device!r}.")
        if not 0 < self.gpu_memory_share <= 1:
            raise ValueError("The share of GPU memory must be above 0 and at most 1.")
