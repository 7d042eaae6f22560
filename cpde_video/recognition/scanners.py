"""The scanner that a recogniser's knowledge makes."""

import logging
import statistics

import torch
from torch import Tensor

from cpde_video.features.model import VideoModel
from cpde_video.footage.clip_windows import ClipWindows
from cpde_video.footage.scanner import ANOTHER_SCENE, Scanner
from cpde_video.footage.scored import ScoredVideo
from cpde_video.footage.signs import cells_of, least_signs, signs_of
from cpde_video.recognition.classifier import ClipClassifier
from cpde_video.recognition.knowledge import Knowledge

logger = logging.getLogger(__name__)

MAX_MEASURED_EXAMPLES = 10
_NOTABLE_SHARE = 0.1


def scanner_of(model: VideoModel, knowledge: Knowledge, classifier: ClipClassifier, window: float | None) -> Scanner:
    least = torch.stack([_least_signs(model, knowledge, label) for label in knowledge.classes])
    seconds = statistics.median(example.seconds or 0 for example in knowledge.examples if example.label)
    clips = ClipWindows(model, classifier.judge, tuple(knowledge.classes), least, seconds, window)
    return Scanner(knowledge.footage_model, clips)


def warn_of_another_scene(scored: ScoredVideo) -> ScoredVideo:
    if scored.foreign_share >= _NOTABLE_SHARE:
        logger.warning("%.0f%% of %s %s", 100 * scored.foreign_share, scored.path, ANOTHER_SCENE)
    return scored


def _least_signs(model: VideoModel, knowledge: Knowledge, label: str) -> Tensor:
    """The classifier vetoes dead pictures itself, except that of a version 1 file, which measured none."""
    clips = [each.thumbnails for each in knowledge.examples if each.label == label and each.thumbnails]
    if len(knowledge.blanks) or not clips:
        return torch.zeros(2)
    return least_signs(torch.cat([signs_of(cells_of(model.inputs(clip))) for clip in clips[:MAX_MEASURED_EXAMPLES]]))
