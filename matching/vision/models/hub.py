"""Downloads one model file from the Hugging Face hub."""

import contextlib
import os
from collections.abc import Callable
from typing import TypeAlias

from matching.vision.models.manifest import ModelFile

# Called with the file's name, the bytes so far, and the total (0 when the hub does not say).
Progress: TypeAlias = Callable[[str, int, int], None]

# The hub client's own download obeys HF_HUB_*_TIMEOUT and retries for minutes; a first start must not.
TIMEOUT_SECONDS = 8.0
# The most that one ONNX file can hold.
MAX_MODEL_BYTES = 2 * 1024**3


class DownloadFailed(Exception):
    pass


class _NotThere(DownloadFailed):
    pass


def download(model: ModelFile, progress: Progress | None) -> bytes:
    """From the pinned revision or, if the hub or a mirror lacks that, the newest. Check its hash."""
    if model.revision:
        with contextlib.suppress(_NotThere):
            return _download(model, model.revision, progress)
    return _download(model, "main", progress)


def _download(model: ModelFile, revision: str, progress: Progress | None) -> bytes:
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers

    url = hf_hub_url(
        model.repository,
        model.file,
        revision=revision,
        endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None,
    )
    content = bytearray()
    try:
        with get_session().stream(
            "GET", url, headers=build_hf_headers(), timeout=TIMEOUT_SECONDS, follow_redirects=True
        ) as response:
            if response.status_code != 200:
                failure = _NotThere if response.status_code == 404 else DownloadFailed
                raise failure(f"the model hub answered {response.status_code}")
            total = int(response.headers.get("content-length", 0))
            for chunk in response.iter_bytes(256 * 1024):
                content += chunk
                if len(content) > MAX_MODEL_BYTES:
                    raise DownloadFailed("the model hub sent too much")
                if progress:
                    progress(model.file_name, len(content), total)
    except DownloadFailed:
        raise
    except Exception as error:  # the hub client has no one error type
        raise DownloadFailed(f"the model hub could not be reached: {type(error).__name__}") from error
    return bytes(content)
