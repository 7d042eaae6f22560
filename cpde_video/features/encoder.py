"""Clips into frame features: on every core, in the quickest sound precision, and through a cache."""

import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import TYPE_CHECKING, Literal

import numpy as np
import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_core.io.blobs import BlobFile
from cpde_core.io.cache import cache_entry
from cpde_core.io.files import hash_values
from cpde_core.io.tensor_files import load_weights
from cpde_core.parallel import batched, ordered_map
from cpde_core.training.hardware import choose_device, has_fast_bfloat16
from cpde_video.backbones.weights import Weights
from cpde_video.decoding.clip import Clip
from cpde_video.features.constants import fitted_preset
from cpde_video.features.crop import centre_square

if TYPE_CHECKING:
    from cpde_video.backbones.networks import Backbone

Precision = Literal["auto", "float32", "bfloat16"]

# Change this with anything that changes the features of given frames, or the cache will give stale ones.
_PREPROCESSING = "centre square, bicubic, 1"
MAX_LANES = 16
_CLIPS_PER_GPU_BATCH = 32
_CLIPS_PER_COMMIT = 16


class FrameEncoder:
    """The network is built on first need, so that a fully cached job never imports timm.

    Args:
        tuned: The backbone's state after end-to-end training, with a hash of it.
        precision: `auto` is bfloat16 where the hardware has it, for the presets, whose loss from it is measured.
    """

    def __init__(
        self,
        weights: Weights,
        device: str = "auto",
        precision: Precision = "auto",
        tuned: tuple[dict[str, Tensor], str] | None = None,
    ) -> None:
        if precision not in ("auto", "float32", "bfloat16"):
            raise CpdeError(f"Unknown precision {precision!r}. Use auto, float32 or bfloat16.")
        self.weights = weights
        self.device = choose_device(device)
        self.tuned = tuned
        self.preset = None if tuned else fitted_preset(weights)
        if precision == "auto":
            precision = "bfloat16" if self.preset and has_fast_bfloat16(self.device) else "float32"
        self.precision = precision
        self.fingerprint = hash_values(weights.fingerprint, tuned and tuned[1], _PREPROCESSING)
        self._backbone: Backbone | None = None
        self._building = threading.Lock()

    @property
    def backbone(self) -> "Backbone":
        with self._building:
            if self._backbone is None:
                from cpde_video.backbones.networks import load_backbone

                backbone = load_backbone(self.weights)
                if self.tuned:
                    load_weights(backbone, self.tuned[0], self.weights.folder.parent)
                self._backbone = backbone.for_inference(self.device, getattr(torch, self.precision))
        return self._backbone

    def inputs(self, clip: Clip) -> Tensor:
        """What the backbone sees, [T, 3, size, size]."""
        return centre_square(clip.pixels(), self.backbone.size)

    def encode(self, clips: Iterable[Clip], count: int, cached: bool = False) -> Generator[Tensor, None, None]:
        """Yield float32 [T, D] for each of about `count` clips, in order."""
        cache = self._cache() if cached else None
        on_gpu, threads = self.device.type == "cuda", torch.get_num_threads()
        # Cores that each take their own clip never wait for one another, even while decoders interrupt them.
        lanes = max(1, min(4 if on_gpu else MAX_LANES, threads, count))
        jobs = ((clip, cache.get(clip.digest()) if cache else None) for clip in clips)
        executor = ThreadPoolExecutor(lanes, initializer=torch.set_num_threads, initargs=(threads // lanes,))
        unsaved: dict[str, bytes] = {}
        try:
            batches = batched(jobs, _CLIPS_PER_GPU_BATCH if on_gpu else 1)
            for batch in ordered_map(executor, self._encode_batch, batches, 2 * lanes):
                for clip, features, is_new in batch:
                    if cache and is_new:
                        unsaved[clip.digest()] = features.numpy().tobytes()
                    yield features
                if cache and len(unsaved) >= _CLIPS_PER_COMMIT:
                    cache.update(unsaved)
                    unsaved = {}
        finally:
            executor.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)
            if cache and unsaved:
                cache.update(unsaved)

    def _cache(self) -> BlobFile:
        libraries = [version(name) for name in ("torch", "timm", "transformers", "pillow")]
        title = f"features-{self.preset or self.weights.config.get('architecture', 'siglip')}-{self.precision}"
        return BlobFile(cache_entry(title, ".sqlite", self.fingerprint, self.precision, self.device.type, libraries))

    def _encode_batch(self, jobs: list[tuple[Clip, bytes | None]]) -> list[tuple[Clip, Tensor, bool]]:
        new = [clip for clip, stored in jobs if stored is None]
        computed: Iterator[Tensor] = iter(())
        if new:
            inputs = torch.cat([self.inputs(clip) for clip in new]).to(self.device)
            with torch.no_grad():
                computed = iter(self.backbone(inputs).float().cpu().split([len(clip.jpegs) for clip in new]))
        return [
            (clip, next(computed) if stored is None else _unpack(stored, len(clip.jpegs)), stored is None)
            for clip, stored in jobs
        ]


def _unpack(stored: bytes, frames: int) -> Tensor:
    return torch.tensor(np.frombuffer(stored, np.float32)).view(frames, -1)
