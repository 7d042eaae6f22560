"""Files → embeddings, beside decord, torchvision's transforms and eager float32. Loading the models is not timed."""

from functools import partial

import torch
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

from benchmarks.speed.decoding import with_decord
from benchmarks.speed.timing import clips, race, rate_row
from cpde_core.parallel import core_count
from cpde_video.backbones.networks import load_backbone
from cpde_video.features.model import load_model
from cpde_video.recognition.inputs import input_features

CLIPS = {"resnet50": 48, "dinov2": 32, "siglip": 16}


class Videos(Dataset):
    def __init__(self, paths):
        self.paths = paths
        steps = v2.Resize(224), v2.CenterCrop(224), v2.ToDtype(torch.float32, scale=True)
        self.transform = v2.Compose([*steps, v2.Normalize([0.45] * 3, [0.225] * 3)])

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.transform(torch.from_numpy(with_decord(self.paths[index], 1)).permute(0, 3, 1, 2))


@torch.inference_mode()
def plain_loop(network, paths):
    # One clip a batch is the quickest size on a CPU.
    for frames in DataLoader(Videos(paths), batch_size=None, num_workers=max(1, core_count() // 2)):
        network(frames)


def embed_files(model, paths):
    model.embed(input_features(model, paths))


def measure(options):
    for preset, count in CLIPS.items():
        paths = clips(options.videos, count, 256)
        model = load_model(preset, "cpu")
        network = load_backbone(model.encoder.weights).network.eval()
        plain_loop(network, paths[:1])
        embed_files(model, paths[:1])
        times = race(partial(plain_loop, network, paths), partial(embed_files, model, paths), rounds=1)
        yield rate_row(f"{preset}, {model.encoder.precision}", "plain loop", "clips", len(paths), *times)
