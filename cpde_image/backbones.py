"""Small ResNets. Each maps images to a feature map [B, C, H, W]."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt
from safetensors import SafetensorError
from safetensors.torch import load_file
from timm.layers import DropBlock2d
from timm.models.resnet import BasicBlock, ResNet
from torch import Tensor, nn

from cpde_core.errors import CpdeError
from cpde_core.io.tensor_files import load_weights
from cpde_core.settings import Settings


class BackboneSettings(Settings):
    """See `configs/train_image.yaml`."""

    name: Literal["resnet10", "resnet12", "resnet18"]
    channels: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
    drop_block: float = Field(ge=0, lt=1)


def build_backbone(settings: BackboneSettings) -> nn.Module:
    if settings.name == "resnet12":
        widths = (3, *settings.channels)
        drops = (0, 0, settings.drop_block, settings.drop_block)
        return nn.Sequential(*map(_ResNet12Block, widths, settings.channels, drops))
    blocks = (1 if settings.name == "resnet10" else 2,) * 4
    return ResNet(
        BasicBlock,
        blocks,
        channels=settings.channels,
        drop_block_rate=settings.drop_block,
        num_classes=0,
        global_pool="",
        zero_init_last=False,
    )


def load_pretrained(backbone: nn.Module, path: Path) -> None:
    """From the safetensors file of timm's ResNet of the same size."""
    try:
        weights = load_file(path)
    except SafetensorError as error:
        raise CpdeError(f"{path} is not a safetensors file. Pickles are never loaded, as they can run code.") from error
    source = f"{path} (is network.name right?)"
    load_weights(backbone, {name: value for name, value in weights.items() if not name.startswith("fc.")}, source)


class _ResNet12Block(nn.Module):
    """The block of few-shot learning's ResNet-12 (Lee et al., CVPR 2019), which timm does not have."""

    def __init__(self, inputs: int, outputs: int, drop_block: float) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            _conv_norm(inputs, outputs, 3),
            nn.LeakyReLU(0.1, inplace=True),
            _conv_norm(outputs, outputs, 3),
            nn.LeakyReLU(0.1, inplace=True),
            _conv_norm(outputs, outputs, 3),
        )
        self.shortcut = _conv_norm(inputs, outputs, 1)
        # Pooling first gives the same values, with a quarter of the activations.
        self.finish = nn.Sequential(nn.MaxPool2d(2), nn.LeakyReLU(0.1), DropBlock2d(drop_block, block_size=3))

    def forward(self, maps: Tensor) -> Tensor:
        return self.finish(self.residual(maps) + self.shortcut(maps))


def _conv_norm(inputs: int, outputs: int, kernel: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    nn.init.kaiming_normal_(convolution.weight, mode="fan_out")
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))
