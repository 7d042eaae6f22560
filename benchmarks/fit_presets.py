"""Fit the constants that ship with each preset, on the training classes of a frame store.

python -m benchmarks.fit_presets STORE [PRESET...]
"""

import argparse
from pathlib import Path

import torch
import torch.nn.functional as F

from cpde_core.io.tensor_files import save_tensors
from cpde_video.backbones.weights import PRESETS, find_weights
from cpde_video.data.store import FrameStore
from cpde_video.experiments.evaluate import stored_features
from cpde_video.features.class_names import text_features
from cpde_video.features.constants import ConstantsHeader, constants_path
from cpde_video.features.encoder import FrameEncoder
from cpde_video.features.heads import WHITENED_DIRECTIONS, StatisticsHead

# A direction with this many times the mean variance within classes is shrunk by √2.
SOFTNESS = {"resnet50": 20, "dinov2": 20, "siglip": 10}


def fit_head(features, labels, softness):
    """Every class counts the same, however many clips it has."""
    classes = [features[[label == name for label in labels]] for name in sorted(set(labels))]
    head = StatisticsHead(features.shape[2])
    means = [F.normalize(clips, dim=-1).mean(1) for clips in classes]
    head.centre = torch.stack([clips.mean(0) for clips in means]).mean(0)
    variances, directions = torch.linalg.eigh(torch.stack([clips.T.cov() for clips in means]).mean(0))
    kept_share = (1 + variances.clamp_min(0) / variances.mean() / softness).rsqrt()
    head.nuisance = (directions * (1 - kept_share).sqrt()).T[-WHITENED_DIRECTIONS:]
    changes = [head.frame_vectors(clips).diff(dim=1).abs().mean((0, 1)) for clips in classes]
    head.change_centre = torch.stack(changes).mean(0)
    return head


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("presets", nargs="*", default=list(PRESETS))
    options = parser.parse_args()
    store = FrameStore.open(options.store)
    clips = store.clips("train")
    labels = [clip.label for clip in clips]
    for preset in options.presets:
        weights = find_weights(preset)
        features = torch.stack(list(stored_features(FrameEncoder(weights, precision="bfloat16"), store, clips)))
        head = fit_head(features, labels, SOFTNESS[preset])
        constants = {f"head.{name}": value.half() for name, value in head.state_dict().items()}
        if weights.has_text:
            constants["text_centre"] = text_features(weights, sorted(set(labels))).mean(0)
        save_tensors(constants_path(preset), ConstantsHeader(weights_sha256=weights.sha256), constants)


if __name__ == "__main__":
    main()
