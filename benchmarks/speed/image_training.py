"""An epoch of full CPDE, beside a plain loop with PIL transforms and one backbone call for each tile."""

import itertools

import numpy as np
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

from benchmarks.speed.timing import rate_row, seconds
from benchmarks.speed.training import epoch_seconds
from cpde_cli.config import config_arguments
from cpde_core import er_loss
from cpde_core.parallel import core_count
from cpde_core.training.hardware import choose_device
from cpde_image.data.array import decode_images
from cpde_image.data.catalogue import build_catalogue
from cpde_image.examples import ImageExamples
from cpde_image.experiments.train import TrainImageConfig, train_image


def generate_images(root, each):
    random = np.random.default_rng(0)
    for label, number in itertools.product(range(20), range(each)):
        (root / f"c{label}").mkdir(parents=True, exist_ok=True)
        pixels = random.integers(256, size=(20, 20, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((128, 128)).save(root / f"c{label}" / f"{number}.jpg")
    return root


class Files(Dataset):
    def __init__(self, entries, size):
        self.entries, self.classes = entries, sorted({entry.label for entry in entries})
        steps = v2.RandomResizedCrop(size, (0.5, 1)), v2.RandomHorizontalFlip(), v2.ColorJitter(0.2), v2.ToImage()
        self.transform = v2.Compose(
            [*steps, v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.45] * 3, [0.225] * 3)]
        )

    def __len__(self):
        return len(self.entries)

    def __getitem__(self, index):
        entry = self.entries[index]
        return self.transform(Image.open(entry.path).convert("RGB")), self.classes.index(entry.label)


def plain_epoch_seconds(files, device):
    backbone = timm.models.ResNet(timm.models.resnet.BasicBlock, (1, 1, 1, 1), num_classes=0)
    classes, rotation, split = nn.Linear(512, len(files.classes), bias=False), nn.Linear(512, 4), nn.Linear(2048, 24)
    modules = nn.ModuleList([backbone, classes, rotation, split]).to(device)
    optimizer = torch.optim.SGD(modules.parameters(), 0.01, 0.9, weight_decay=5e-4, nesterov=True)
    permutations = torch.tensor(list(itertools.permutations(range(4))), device=device)
    on_gpu = device.type == "cuda"
    torch.backends.cudnn.benchmark = True
    workers = core_count() - 1
    loader = DataLoader(
        files, 64, True, num_workers=workers, pin_memory=on_gpu, drop_last=True, persistent_workers=True
    )

    def epoch():
        for images, labels in loader:
            images, labels = images.to(device, non_blocking=True), labels.to(device, non_blocking=True)
            turns, orders = torch.arange(64, device=device) // 16, torch.randint(24, (64,), device=device)
            with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
                features, weights = F.normalize(backbone(images)), classes.weight.abs()
                rotated = torch.cat([part.rot90(turn, (2, 3)) for turn, part in enumerate(images.chunk(4))])
                tiles = torch.stack([backbone(tile) for row in images.chunk(2, 2) for tile in row.chunk(2, 3)], 1)
                permuted = tiles.take_along_dim(permutations[orders, :, None], 1).flatten(1)
                loss = F.cross_entropy(30 * features @ F.normalize(weights).T, labels)
                loss = loss + 0.1 * weights.sum(1).mean() + 0.1 * er_loss(features, weights, labels)
                loss = loss + 0.5 * F.cross_entropy(rotation(backbone(rotated)), turns)
                loss = loss + 0.5 * F.cross_entropy(split(permuted), orders)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    if on_gpu:
        epoch()
    return seconds(epoch)


def measure(options):
    device = choose_device()
    on_gpu = device.type == "cuda"
    root = options.images or generate_images(options.scratch / "images", 1000 if on_gpu else 100)
    # On a CPU both sides use float32 and 64 pixels; on a GPU, mixed precision and the paper's recipe.
    overrides = [f"experiment={'miniimagenet_cpde' if on_gpu else 'cub_small_cpde'}", f"data.root={root}"]
    overrides += ["data.standard=null", "train.precision=gpu_mixed", "method.self_supervised_share=1"]
    overrides += [f"out={options.scratch / 'run'}", f"hardware.compile={on_gpu}"]
    config = TrainImageConfig.parse(config_arguments("train_image", overrides, None))
    entries = build_catalogue(config.data)["train"]
    plain = plain_epoch_seconds(Files(entries, config.image.size), device)
    ours = epoch_seconds("train_image", TrainImageConfig, train_image, overrides, epochs=2)
    yield rate_row(f"an epoch on {device.type}", "plain loop", "images", len(entries), plain, ours)

    examples = ImageExamples(decode_images(entries, config.image.stored_size), config.image, config.augment)
    batches = [rows.tolist() for rows in torch.randperm(len(examples)).split(64)]
    feeding = seconds(lambda: [examples.prepare(examples.load(rows), device, True).shape for rows in batches])
    yield "  input's share of the step", "", f"{feeding / ours:.1%}", ""
