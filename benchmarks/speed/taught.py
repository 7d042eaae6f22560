"""A recogniser on the default model, to be timed."""

import torch

from benchmarks.speed.timing import as_class_folders, clips, race
from cpde_video import ActionRecognizer
from cpde_video.features.lanes import in_lanes

EXAMPLES = 6


def taught(options):
    examples = as_class_folders(clips(options.videos, EXAMPLES, 256), options.scratch / "examples")
    return ActionRecognizer.from_examples(examples, device="cpu")


def model_seconds(recognizer, at_once):
    """What the backbone alone takes for a clip, on all cores, when it is given so many clips."""
    encoder = recognizer.model.encoder
    inputs = [255 * torch.rand(1, encoder.frames, 3, encoder.backbone.size, encoder.backbone.size)] * at_once
    return race(lambda: list(in_lanes(encoder, inputs, at_once)))[0] / at_once
