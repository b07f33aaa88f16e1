"""Runs the operator's content model. Only analysis processes import this module."""

import hashlib

import cv2
import numpy as np

from matching.vision.errors import EngineError, InvalidModel
from matching.vision.models.sessions import Network, Placement
from matching.vision.triage.content import ContentModel, Rating


class ContentClassifier:
    def __init__(self, model: ContentModel, placement: Placement) -> None:
        """Checks the file's hash and tries the model once. Raises InvalidModel."""
        self._model = model
        try:
            with model.path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != model.sha256:
                    raise ValueError("it does not have the manifest's SHA-256")
            self._network = Network(model.path, placement)
            self.rate(np.full((model.height, model.width, 3), 128, np.uint8))
        except EngineError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InvalidModel(f"{model.path} cannot be used as the content model: {error}") from error

    def rate(self, bgr: np.ndarray) -> Rating:
        """The whole picture is squeezed into the model's input, since a crop could miss what matters."""
        model = self._model
        pixels = cv2.resize(bgr, (model.width, model.height), interpolation=cv2.INTER_AREA)
        if model.channels == "rgb":
            pixels = pixels[..., ::-1]
        if model.input_type != "uint8":
            pixels = (pixels - np.array(model.mean)) / np.array(model.std)
        if model.layout == "nchw":
            pixels = pixels.transpose(2, 0, 1)
        outputs = self._network.run(np.ascontiguousarray(pixels[None], model.input_type))[0]
        chances = self._chances(outputs.astype(np.float64).ravel())
        suggestive, explicit = (
            float(chances[list(each)].sum()) for each in (model.suggestive, model.explicit)
        )
        return Rating(max(1 - suggestive - explicit, 0.0), suggestive, explicit)

    def _chances(self, outputs: np.ndarray) -> np.ndarray:
        """A chance for each output; whatever is not suggestive or explicit counts as normal."""
        model = self._model
        if (last := max(model.suggestive + model.explicit)) >= len(outputs):
            raise ValueError(f"the manifest lists output {last}, but the model has only {len(outputs)}")
        if model.output == "logits":
            # A lone output is the odds of its level against all else.
            padded = np.append(outputs, 0) if len(outputs) == 1 else outputs
            odds = np.exp(padded - padded.max())
            return odds / odds.sum()
        if not (outputs.min() >= 0 and outputs.max() <= 1.001):
            raise ValueError('its outputs are not probabilities; try output = "logits"')
        return outputs / max(outputs.sum(), 1)
