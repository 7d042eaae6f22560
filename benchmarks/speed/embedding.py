"""Files → embeddings on the other presets, beside decord, torchvision's transforms and the same network in PyTorch.

Loading the models is not timed.
"""

from functools import partial

import torch
from torch.utils.data import DataLoader

from benchmarks.speed.plain import Blocks
from benchmarks.speed.timing import clips, race, rate_row, scaled
from cpde_core.parallel import core_count
from cpde_core.training.hardware import has_fast_bfloat16
from cpde_video.decoding.pool import Decoders
from cpde_video.features.factory import load_model
from cpde_video.features.reader import read_features

CLIPS = {"resnet50": 24, "dinov2": 16, "siglip": 8}


@torch.no_grad()
def plain_loop(network, paths):
    loader = DataLoader(Blocks([(path, None) for path in paths]), None, num_workers=max(1, core_count() // 2))
    with torch.autocast("cpu", enabled=has_fast_bfloat16(torch.device("cpu"))):
        for frames in loader:
            network(frames)


def embed_files(model, decoders, paths):
    model.embed(features for _, features in read_features(model, decoders, paths))


def measure(options):
    with Decoders() as decoders:
        for preset, count in CLIPS.items():
            paths, model = clips(options.videos, scaled(options, count), 256), load_model(preset, "cpu")
            network = model.encoder.backbone.load(model.preprocessing.frames).network.eval()
            contenders = partial(plain_loop, network), partial(embed_files, model, decoders)
            for warm_up in contenders:
                warm_up(paths[:2])
            times = race(*(partial(each, paths) for each in contenders), rounds=1)
            yield rate_row(f"{preset}, {model.encoder.precision}", "plain loop", "clips", len(paths), *times)
