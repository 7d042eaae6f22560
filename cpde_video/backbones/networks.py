"""Networks that turn one frame into one feature vector, with the preprocessing that their weights expect."""

import itertools
from collections.abc import Sequence
from typing import Any

import timm
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from cpde_core.errors import CpdeError
from cpde_video.backbones.weights import Weights

# A config is data from outside. Its other keys can name more files and addresses to load.
_SAFE_TIMM_KEYS = ("input_size", "fixed_input_size", "mean", "std", "num_classes", "classifier", "first_conv")


class Backbone(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, network: Any, size: int, channels: int, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.network = network
        self.size = size
        self.channels = channels
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1), persistent=False)

    def forward(self, frames: Tensor) -> Tensor:
        """[N, 3, size, size] in 0..255 → [N, channels]."""
        inputs = ((frames - self.mean) / self.std).to(next(self.network.parameters()).dtype)
        outputs = self.network(inputs.contiguous(memory_format=torch.channels_last))
        return outputs if isinstance(outputs, Tensor) else outputs.pooler_output

    def for_inference(self, device: torch.device, dtype: torch.dtype) -> "Backbone":
        # The weights keep `requires_grad`: without it, torch copies SigLIP's pooling weights once for each token.
        self.eval()
        if isinstance(self.network, timm.models.ResNet):
            _fold_batch_norms(self.network)
        self.network.to(dtype=dtype, memory_format=torch.channels_last)
        return self.to(device)


def load_backbone(weights: Weights) -> Backbone:
    try:
        return _siglip(weights) if weights.is_siglip else _timm(weights)
    except (SafetensorError, RuntimeError, KeyError, TypeError) as error:
        cause = str(error)[:200]
        raise CpdeError(
            f"The weights in {weights.folder} are damaged or do not fit its config.json: {cause}"
        ) from error


def _timm(weights: Weights) -> Backbone:
    architecture = weights.config["architecture"]
    if architecture not in timm.list_models():
        raise CpdeError(f"timm {timm.__version__} has no architecture {architecture!r}. Upgrade timm.")
    stored = weights.config.get("pretrained_cfg", weights.config)
    overlay = {key: stored[key] for key in _SAFE_TIMM_KEYS if key in stored}
    overlay |= {"file": str(weights.path), "custom_load": False}
    # DINOv2's own 518 pixels cost six times as much, on frames that are stored at 256.
    options = {"img_size": 224} if "dinov2" in architecture else {}
    if pooling := weights.config.get("global_pool"):
        options["global_pool"] = pooling
    network = timm.create_model(architecture, True, pretrained_cfg_overlay=overlay, num_classes=0, **options)
    config = network.pretrained_cfg
    size = options.get("img_size", config["input_size"][-1])
    return Backbone(
        network,
        size,
        getattr(network, "head_hidden_size", network.num_features),
        config["mean"],
        config["std"],
    )


def _siglip(weights: Weights) -> Backbone:
    network = load_siglip_tower(weights, "SiglipVisionModel")
    return Backbone(network, network.config.image_size, network.config.hidden_size, (0.5,) * 3, (0.5,) * 3)


def load_siglip_tower(weights: Weights, class_name: str) -> Any:
    import transformers

    # Loading one tower would list all the weights of the other as unused.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tower, report = getattr(transformers, class_name).from_pretrained(
        weights.folder,
        use_safetensors=True,
        local_files_only=True,
        output_loading_info=True,
        dtype=torch.float32,
    )
    if report["missing_keys"]:
        raise CpdeError(f"{weights.path} lacks {len(report['missing_keys'])} of the weights of a {class_name}.")
    return tower


def _fold_batch_norms(resnet: nn.Module) -> None:
    """In timm's ResNets, a batch norm that is defined straight after a convolution also runs straight after it."""
    for module in list(resnet.modules()):
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(list(module.named_children())):
            if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                setattr(module, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(module, norm_name, nn.Identity())
