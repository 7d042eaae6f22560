"""What CORL's dictionaries, attention and classifier add to a training step of ResNet-12, at batch 64."""

import torch

from benchmarks.speed.timing import race
from cpde_cli.config import config_arguments
from cpde_core.training.hardware import choose_device
from cpde_image.experiments.train import TrainImageConfig
from cpde_image.model import build_method


def measure(options):
    device = choose_device()
    arguments = ["experiment=miniimagenet_corl", "method.start_epoch=0", "data.root=none", "out=none"]
    values = config_arguments("train_image", arguments, None)
    method = build_method(TrainImageConfig.parse(values), 64).to(device, memory_format=torch.channels_last)
    images = torch.randn(64, 3, 84, 84, device=device).contiguous(memory_format=torch.channels_last)
    labels, backbone = torch.arange(64, device=device), method.backbone
    features = torch.randn(64, 640, 5, 5, device=device, requires_grad=True)
    # The head is timed alone: on a CPU it is lost in the noise of two whole steps.
    method.backbone = torch.nn.Identity()
    method.begin_epoch(0, iter([features]))

    def stepper(module, loss):
        optimizer = torch.optim.SGD(module.parameters(), 0.001, 0.9, fused=True)

        def step():
            with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
                value = loss()
            optimizer.zero_grad()
            value.backward()
            optimizer.step()

        return step

    alone, head = race(
        stepper(backbone, lambda: backbone(images).mean()),
        stepper(method, lambda: sum(value for value in method(features, labels)[1].values() if value.requires_grad)),
        rounds=20 if device.type == "cuda" else 2,
    )
    yield (
        f"a step on {device.type}",
        f"backbone: {1000 * alone:.0f} ms",
        f"head: {1000 * head:.0f} ms",
        f"{head / alone:+.1%}",
    )
