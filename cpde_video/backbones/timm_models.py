"""Any image model of timm's, a frame at a time."""

import itertools
from importlib.metadata import version
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from cpde_core.errors import CpdeError
from cpde_core.io.cache import remembered
from cpde_video.backbones.base import Backbone, Layout, Network, Places
from cpde_video.backbones.tracing import capturing
from cpde_video.backbones.weights import Weights

# A config is data from outside. Its other keys can name more files and addresses to load.
_SAFE_KEYS = ("input_size", "fixed_input_size", "mean", "std", "num_classes", "classifier", "first_conv")


class TimmNetwork(Network):
    def features(self, clips: Tensor) -> Tensor:
        frames = self.normalized(clips).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        return self.network(frames).unflatten(0, clips.shape[:2])

    def for_inference(self, device: torch.device, dtype: torch.dtype) -> Network:
        from timm.models import ResNet

        if isinstance(self.network, ResNet):
            _fold_batch_norms(self.network.eval())
        self.network.to(memory_format=torch.channels_last)
        return super().for_inference(device, dtype)

    @torch.enable_grad()
    def places(self, size: int) -> Places | None:
        """The last layer that is shaped like timm's last feature map, and whose places still reach the output.

        Behind a transformer's last attention only the class token does, so a trial gradient decides.
        """
        if not hasattr(self.network, "forward_intermediates"):
            return None
        frame = torch.linspace(-1, 1, 3 * size * size).view(1, 3, size, size).to(next(self.network.parameters()))
        [last_map] = self.network.forward_intermediates(frame, indices=1, intermediates_only=True)
        stages = [self.network.get_submodule(stage["module"]) for stage in self.network.feature_info]
        # Gradient × activation is zero in front of a layer norm, so for tokens it is taken behind one.
        norms = [module for module in self.network.modules() if isinstance(module, nn.LayerNorm | nn.RMSNorm)]
        with capturing([*stages, *norms]) as outputs:
            total = self.network(frame).square().sum()
        gradients = torch.autograd.grad(total, list(outputs.values()), materialize_grads=True)
        for layer, gradient in reversed(list(zip(outputs, gradients, strict=True))):
            channels, height, width = last_map.shape[1:]
            tokens = gradient.flatten(1, -2) if gradient.ndim > 2 else gradient[:, None]
            if gradient.shape == last_map.shape and gradient.any():
                return Places(layer, height, width, first_token=None)
            first = tokens.shape[1] - height * width
            if tokens.shape[2] == channels and 0 <= first < height * width and tokens[:, first:].any():
                return Places(layer, height, width, first)
        return None


class Timm(Backbone):
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        # Only timm can tell, and importing it takes seconds.
        self.size, width = remembered(self._shape, "timm shape", weights.config, version("timm"))
        self.layout = Layout(width)

    @classmethod
    def recognizes(cls, config: dict[str, Any]) -> bool:
        return isinstance(config.get("architecture"), str)

    @staticmethod
    def repository(name: str) -> str | None:
        """Where timm keeps the pretrained model of this name."""
        import timm

        model = name.removeprefix("timm/")
        is_known = model in timm.list_pretrained() or model in timm.list_models()
        config = timm.get_pretrained_cfg(model) if is_known else None
        return config.hf_hub_id if config else None

    def build(self, frames: int) -> Network:
        network = self._create(pretrained=True)
        return TimmNetwork(network, network.pretrained_cfg["mean"], network.pretrained_cfg["std"])

    def _shape(self) -> tuple[int, int]:
        network = self._create(pretrained=False)
        return network.pretrained_cfg["input_size"][-1], getattr(network, "head_hidden_size", network.num_features)

    def _create(self, pretrained: bool) -> Any:
        import timm

        config = self.weights.config
        architecture, stored = config["architecture"], config.get("pretrained_cfg", config)
        if architecture not in timm.list_models():
            raise CpdeError(f"timm {timm.__version__} has no architecture {architecture!r}. Upgrade timm.")
        overlay = {key: stored[key] for key in _SAFE_KEYS if key in stored}
        overlay |= {"file": str(self.weights.path), "custom_load": False}
        options = {"global_pool": config["global_pool"]} if config.get("global_pool") else {}
        # DINOv2's own 518 pixels cost six times as much, on frames that are stored at 256.
        if "dinov2" in architecture:
            overlay["input_size"] = (3, 224, 224)
        return timm.create_model(architecture, pretrained, pretrained_cfg_overlay=overlay, num_classes=0, **options)


def _fold_batch_norms(resnet: nn.Module) -> None:
    """In timm's ResNets, a batch norm that is defined straight after a convolution also runs straight after it."""
    for module in list(resnet.modules()):
        for (conv_name, conv), (norm_name, norm) in itertools.pairwise(list(module.named_children())):
            if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                setattr(module, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(module, norm_name, nn.Identity())
