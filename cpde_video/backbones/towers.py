"""A transformers model, or one tower of it, from safetensors alone."""

from typing import Any

import torch

from cpde_core.errors import CpdeError
from cpde_video.backbones.weights import Weights


def load_tower(weights: Weights, class_name: str, **config: Any) -> Any:
    """`config` overrides entries of the stored one."""
    import transformers

    # Loading one tower would list all the weights of the others as unused.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tower, report = getattr(transformers, class_name).from_pretrained(
        weights.folder,
        use_safetensors=True,
        local_files_only=True,
        output_loading_info=True,
        dtype=torch.float32,
        # A config could otherwise name an attention kernel to be fetched and run.
        attn_implementation="sdpa",
        **config,
    )
    if report["missing_keys"]:
        raise CpdeError(f"{weights.path} lacks {len(report['missing_keys'])} of the weights of a {class_name}.")
    return tower
