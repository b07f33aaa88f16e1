"""The only place where a face that matched nobody is kept, and only if look-back is on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

from matching.crawl.handoff import Media
from matching.lookback import store as lookback
from matching.search.targets import Targets
from matching.vision.results import Face


def remember(seen: Mapping[Media, Sequence[Face]], watch: Targets) -> dict[Media, date]:
    """Gives today's date for each file of which no face was left out."""
    if not lookback.enabled() or watch.faces is None:
        return {}
    # Media that is fetched again is not indexed again, or no face would ever expire.
    new, today = [media for media in seen if media.analysed_at is None], lookback.today()
    kept: Counter[str] = Counter()
    if faces := [(media.url, face.vector) for media in new for face in seen[media] if face.usable]:
        model_id = watch.faces.calibration.model_id
        faces = lookback.without_drawings(model_id, faces)
        lookback.remember(model_id, faces)
        kept.update(url for url, _ in faces)
    return {media: today for media in new if kept[media.url] == len(seen[media])}
