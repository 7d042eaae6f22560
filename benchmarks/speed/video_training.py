"""End-to-end training from the store, beside a plain mixed-precision loop over folders of JPEG frames.

Frames are generated and weights are random. Without a GPU it runs a small case, which only shows that it works.
"""

import json

import numpy as np
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import save_file
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

from benchmarks.speed.timing import CPDE, matrix_product_rate, rate_row, run, seconds
from benchmarks.speed.training import epoch_seconds
from cpde_core.parallel import core_count
from cpde_core.training.hardware import choose_device
from cpde_video.experiments.train import TrainVideoConfig, train_video

# ResNet-50 takes 8.2 GFLOP for a frame, and twice that again backwards.
FLOPS_PER_CLIP = 5 * 3 * 8.2e9
KINETICS_CLIPS = 23 * (6400 + 1200 / 3)


def generate_frames(root, train_clips):
    """Smooth noise, whose JPEGs are about as large as those of real frames."""
    random = np.random.default_rng(0)
    lists = {"train": [f"c{n % 8}/{n}" for n in range(train_clips)], "val": [f"v{n % 5}/{n}" for n in range(10)]}
    for split, names in lists.items():
        for name in names:
            (root / name).mkdir(parents=True)
            for frame in range(5):
                pixels = random.integers(256, size=(40, 53, 3), dtype=np.uint8)
                Image.fromarray(pixels).resize((340, 256)).save(root / name / f"{frame:08}.jpg", quality=90)
        (root / f"{split}.list").write_text("\n".join(names))
    return [root / name for name in lists["train"]]


class FrameFolders(Dataset):
    def __init__(self, folders):
        self.folders = folders
        steps = v2.RandomResizedCrop(224, (0.6, 1)), v2.RandomHorizontalFlip(), v2.ColorJitter(0.2)
        self.transform = v2.Compose(
            [*steps, v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.45] * 3, [0.225] * 3)]
        )

    def __len__(self):
        return len(self.folders)

    def __getitem__(self, index):
        frames = [v2.functional.pil_to_tensor(Image.open(path)) for path in sorted(self.folders[index].iterdir())]
        return self.transform(torch.stack(frames)), index % 8


def plain_epoch_seconds(folders, batch_size, device):
    backbone, lstm, head = (
        timm.create_model("resnet50", num_classes=0),
        nn.LSTM(2048, 512, batch_first=True),
        nn.Linear(512, 8),
    )
    optimizer = torch.optim.SGD(nn.ModuleList([backbone, lstm, head]).to(device).parameters(), 0.01, 0.9, nesterov=True)
    on_gpu = device.type == "cuda"
    torch.backends.cudnn.benchmark = True
    loader = DataLoader(
        FrameFolders(folders),
        batch_size,
        True,
        num_workers=core_count() - 1,
        pin_memory=on_gpu,
        persistent_workers=True,
    )

    def epoch():
        for frames, labels in loader:
            with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
                features = backbone(frames.to(device, non_blocking=True).flatten(0, 1)).unflatten(0, frames.shape[:2])
                loss = F.cross_entropy(head(lstm(features)[0].mean(1)), labels.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    epoch()
    return seconds(epoch)


def measure(options):
    device = choose_device()
    on_gpu = device.type == "cuda"
    count, batch_size = (3200, 32) if on_gpu else (8, 2)
    root, store, weights = (options.scratch / name for name in ("frames", "store", "weights"))
    folders = generate_frames(root, count)
    run(CPDE, "extract-frames", f"data.root={root}", f"data.splits={root}", f"store={store}")
    weights.mkdir()
    save_file(timm.create_model("resnet50").state_dict(), weights / "model.safetensors")
    (weights / "config.json").write_text(json.dumps({"architecture": "resnet50"}))
    plain = plain_epoch_seconds(folders, batch_size, device)
    for compiled in (False, True)[: 1 + on_gpu]:
        if on_gpu:
            torch.cuda.reset_peak_memory_stats()
        overrides = [f"backbone={weights}", f"store={store}", f"out={options.scratch / f'run-{compiled}'}"]
        overrides += ["experiment=kinetics_cpde", f"train.batch_size={batch_size}", f"hardware.compile={compiled}"]
        ours = epoch_seconds("train_video", TrainVideoConfig, train_video, overrides, epochs=2)
        yield rate_row(f"an epoch on {device.type}, compile={compiled}", "plain loop", "clips", count, plain, ours)
        if on_gpu:
            yield "  peak memory", "", f"{torch.cuda.max_memory_allocated() / 1e9:.1f} GB", ""
            yield "  23 epochs of Kinetics, at that rate", "", f"{KINETICS_CLIPS / count * ours / 60:.1f} min", ""
            share = FLOPS_PER_CLIP * count / ours / matrix_product_rate(device, torch.bfloat16)
            yield "  share of the matrix-product rate", "", f"{share:.0%}", ""
