"""A frame store's clips, as a model sees them."""

from collections.abc import Iterator, Sequence

from torch import Tensor

from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.features.model import VideoModel, unless_error


def stored_features(model: VideoModel, store: FrameStore, clips: Sequence[StoredClip]) -> Iterator[Tensor]:
    """Each clip passes through the backbone once, and never again while the cache lasts."""
    results = model.encode([clip.digest for clip in clips], store.read, cached=True)
    return (unless_error(result)[1] for result in results)
