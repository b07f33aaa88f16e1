"""Finds or downloads the published models, prepares them once, and caches the result."""

import hashlib
import json
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from matching.vision.config import VisionConfig
from matching.vision.errors import InvalidModel, ModelsMissing
from matching.vision.models import hub
from matching.vision.models.manifest import DETECTOR, ModelFile, read_embedder

__all__ = ["ModelsMissing", "PreparedModels", "ensure_models", "find_models", "missing", "published_path"]

# Raise it when `prepare` changes what it writes, so that older caches are not used.
PREPARATION = 4
_PREPARED_FILES = ("detector.onnx", "embedder-cpu.onnx", "embedder-gpu.onnx", "detector-canvas.onnx")

_preparing = threading.Lock()


@dataclass(frozen=True)
class PreparedModels:
    detector: Path
    embedder: Path
    gpu_embedder: Path
    # Names the embedder. Vectors with different ids are never compared.
    model_id: str
    dimension: int

    @property
    def canvas_detector(self) -> Path:
        return self.detector.with_name(_PREPARED_FILES[3])


def find_models(config: VisionConfig) -> PreparedModels | None:
    """The models, if they are on this machine. Files that were just put in place are prepared first."""
    embedder = read_embedder(config.embedder_manifest)
    if models := _cached(config, embedder):
        return models
    with _preparing:
        if models := _cached(config, embedder):
            return models
        paths = published_path(config, DETECTOR), published_path(config, embedder)
        if paths[0] is None or paths[1] is None:
            return None
        _prepare(config, embedder, paths[0], paths[1])
    return _cached(config, embedder)


def ensure_models(config: VisionConfig, progress: hub.Progress | None = None) -> PreparedModels:
    """The models, downloaded if need be. A chosen model folder takes the place of the hub."""
    if models := find_models(config):
        return models
    for model in _absent(config):
        if config.model_dir or not model.repository:
            raise missing(config)
        try:
            content = hub.download(model, progress)
        except hub.DownloadFailed as error:
            raise missing(config, str(error)) from error
        if hashlib.sha256(content).hexdigest() != model.sha256:
            raise missing(config, f"the downloaded {model.file_name} does not have its published SHA-256")
        _write_atomically(_folder(config) / model.file_name, content)
    if models := find_models(config):
        return models
    raise missing(config)


def missing(config: VisionConfig, cause: str = "") -> ModelsMissing:
    """Says which files to put in which folder, without using the network."""
    names = [model.file_name for model in _absent(config)]
    wrong = [name for name in names if (_folder(config) / name).exists()]
    if wrong and not cause:
        cause = f"wrong SHA-256: {', '.join(wrong)}"
    return ModelsMissing(names, _folder(config), cause)


def published_path(config: VisionConfig, model: ModelFile) -> Path | None:
    """Where the file is as it was published, if it is here and has the right hash."""
    folders = [_folder(config)]
    if config.embedder_manifest:
        folders.append(Path(config.embedder_manifest).parent)
    for folder in folders:
        try:
            with (folder / model.file_name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == model.sha256:
                    return folder / model.file_name
        except OSError:
            continue
    return None


def _folder(config: VisionConfig) -> Path:
    return Path(config.model_dir or Path(config.cache_dir) / "models").absolute()


def _absent(config: VisionConfig) -> list[ModelFile]:
    models = DETECTOR, read_embedder(config.embedder_manifest)
    return [model for model in models if published_path(config, model) is None]


def _model_id(model: ModelFile) -> str:
    # The same weights fed differently give different vectors.
    identity = f"{model.sha256} {model.channels} {float(model.mean)} {float(model.std)}"
    return f"{model.name}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


def _prepared_folder(config: VisionConfig, embedder: ModelFile) -> Path:
    name = _model_id(embedder) + ("-integers" if embedder.integer_products else "")
    return Path(config.cache_dir).absolute() / f"prepared-{PREPARATION}" / name


def _cached(config: VisionConfig, embedder: ModelFile) -> PreparedModels | None:
    folder = _prepared_folder(config, embedder)
    try:
        record = json.loads((folder / "ready.json").read_bytes())
        if any((folder / name).stat().st_size != size for name, size in record["sizes"].items()):
            return None
        dimension = record["dimension"]
    except (OSError, ValueError, KeyError):
        return None
    detector, for_cpu, for_gpu, _ = (folder / name for name in _PREPARED_FILES)
    return PreparedModels(detector, for_cpu, for_gpu, _model_id(embedder), dimension)


def _prepare(config: VisionConfig, embedder: ModelFile, detector_path: Path, embedder_path: Path) -> None:
    # These load onnx, which the server otherwise never needs.
    from matching.vision.models.prepare.canvas import for_canvases
    from matching.vision.models.prepare.detector import prepare as prepare_detector
    from matching.vision.models.prepare.embedder import prepare as prepare_embedder

    try:
        prepared = prepare_embedder(embedder_path.read_bytes(), embedder)
    except InvalidModel as error:
        raise InvalidModel(f"{embedder_path} cannot be used as the embedder: {error}") from error
    detector = prepare_detector(detector_path.read_bytes())
    contents = detector, prepared.for_cpu, prepared.for_gpu, for_canvases(detector)
    files = dict(zip(_PREPARED_FILES, contents, strict=True))
    # Written last, so that it vouches for the others.
    files["ready.json"] = json.dumps(
        {"dimension": prepared.dimension, "sizes": {name: len(data) for name, data in files.items()}}
    ).encode()
    for name, data in files.items():
        _write_atomically(_prepared_folder(config, embedder) / name, data)


def _write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        draft.write_bytes(content)
        draft.replace(path)
