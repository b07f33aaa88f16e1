"""The only place where a face that matched nobody is kept, and only if look-back is on."""

from collections.abc import Mapping, Sequence

from matching.crawl.handoff import Media
from matching.lookback import store as lookback
from matching.search.targets import Targets
from matching.vision.results import Face


def remember(seen: Mapping[Media, Sequence[Face]], watch: Targets) -> None:
    if not lookback.enabled():
        return
    # Media that is fetched again is not indexed again, or no face would ever expire.
    new = [media for media in seen if media.analysed_at is None]
    if faces := [(media.url, face.vector) for media in new for face in seen[media] if face.usable]:
        model_id = watch.faces.calibration.model_id
        lookback.remember(model_id, lookback.without_drawings(model_id, faces))
