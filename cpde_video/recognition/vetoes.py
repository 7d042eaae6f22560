"""Clips that get no label however well they score: pictures of nothing, and stills of an action that moves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cpde_core.fewshot.support_set import SupportSet
from cpde_core.fewshot.views import split_views
from cpde_video.decoding.clip import Clip
from cpde_video.decoding.frames import Frames
from cpde_video.features.model import VideoModel, unless_error

# A clip is frozen if it moves less than this share of its class's stillest example, less what codecs add.
_STILL_SHARE, _CODEC_NOISE = 0.5, 0.003
# More motion than this is never a frozen frame.
MAX_STILL_MOTION = 0.02
MIN_BLANK_COSINE = 0.5

_BARS = [(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1)]


@dataclass(frozen=True)
class Vetoes:
    support_set: SupportSet
    blanks: Tensor  # [B, channels]: the appearance of pictures of nothing, if any

    def __call__(self, embeddings: Tensor) -> Tensor:
        """[Q]: whether each query is vetoed."""
        is_blank, is_frozen = self.reasons(embeddings)
        return is_blank | is_frozen

    def reasons(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Both [Q]: whether each query is blank, and whether it is frozen."""
        views, one_hot = self.support_set.views, self.support_set.one_hot
        queries, examples = split_views(embeddings, views), split_views(self.support_set.embeddings, views)
        appearance = F.normalize(queries[views[0].name])
        cosine, nearest = (appearance @ F.normalize(examples[views[0].name]).T).max(1)
        # A row of zeros matches nothing. Without it, an exported `any` of no blanks would be true.
        blanks = F.pad(self.blanks.view(-1, appearance.shape[1]), (0, 0, 0, 1))
        is_blank = (appearance @ blanks.T > cosine.clamp_min(MIN_BLANK_COSINE)[:, None]).any(1)
        if "motion" not in queries:
            return is_blank, torch.zeros_like(is_blank)
        stillest = torch.where(one_hot > 0, examples["motion"], torch.inf).amin(0)[self.support_set.targets]
        needed = (_STILL_SHARE * stillest - _CODEC_NOISE).clamp_max(MAX_STILL_MOTION)
        return is_blank, queries["motion"][:, 0].clamp_min(0) < needed[nearest]


def blank_appearances(model: VideoModel) -> Tensor:
    """[B, channels]: how the model sees flat greys, noise and colour bars."""
    clips = list(_blank_clips(model.preprocessing.frames))
    embeddings = model.embed(
        unless_error(result)[1] for result in model.encode(clips, Clip.of, cached=True, quiet=True)
    )
    return F.normalize(split_views(embeddings, model.head.views)[model.head.views[0].name])


def _blank_clips(count: int) -> Iterator[Frames]:
    random = np.random.default_rng(0)
    bars = np.tile(np.repeat(_BARS, 46, axis=0), (240, 1, 1))
    card = np.concatenate([191 * bars[:160], 191 * bars[:20, ::-1], 255 * bars[:60, :, [2, 2, 2]]])
    for picture in (*(np.full((240, 320, 3), level) for level in (0, 128, 255)), 255 * bars, card):
        yield Frames([picture.astype(np.uint8)] * count)
    yield Frames(list(random.integers(256, size=(count, 240, 320, 3), dtype=np.uint8)))
    yield Frames(list(random.integers(256, size=(count, 96, 96, 1), dtype=np.uint8).repeat(3, axis=3)))
