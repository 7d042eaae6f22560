"""Where a backbone's weights come from. Whatever its name, it ends as a folder of the same few files."""

import json
import logging
import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cpde_core.errors import CpdeError
from cpde_core.io.files import hash_file, hash_values, replacing

logger = logging.getLogger(__name__)

_FILES = ("config.json", "model.safetensors")
_TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Preset:
    repository: str
    megabytes: int
    has_text: bool = False


PRESETS = {
    # The paper's ImageNet V1 weights, which are not timm's default.
    "resnet50": Preset("timm/resnet50.tv_in1k", 102),
    "dinov2": Preset("timm/vit_small_patch14_dinov2.lvd142m", 88),
    "siglip": Preset("google/siglip-base-patch16-224", 815, has_text=True),
}


@dataclass(frozen=True)
class Weights:
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / "model.safetensors"

    @property
    def tokenizer_path(self) -> Path:
        return self.folder / _TOKENIZER

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            config = json.loads((self.folder / "config.json").read_bytes())
        except ValueError as error:
            raise CpdeError(f"{self.folder / 'config.json'} is damaged ({error}).") from error
        if not isinstance(config, dict) or not (config.get("architecture") or config.get("model_type") == "siglip"):
            raise CpdeError(f"{self.folder} holds neither a timm model nor SigLIP, going by its config.json.")
        return config

    @property
    def is_siglip(self) -> bool:
        return self.config.get("model_type") == "siglip"

    @property
    def has_text(self) -> bool:
        return self.is_siglip and self.tokenizer_path.is_file()

    @cached_property
    def sha256(self) -> str:
        return hash_file(self.path)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the weights, and with the preprocessing that the config sets."""
        return hash_values(self.sha256, self.config)

    def copy_to(self, folder: Path) -> None:
        for name in (*_FILES, _TOKENIZER):
            if (self.folder / name).exists() and not (folder / name).exists():
                with replacing(folder / name) as partial:
                    shutil.copyfile(self.folder / name, partial)


def preset_named(name: str) -> str | None:
    """A preset also answers to the name of its repository."""
    for key, preset in PRESETS.items():
        if name.lower() in (key, preset.repository, preset.repository.removeprefix("timm/")):
            return key
    return None


def find_weights(name: str) -> Weights:
    """From a preset, a folder, or a timm model's name. Nothing is fetched once the files are here."""
    if key := preset_named(name):
        preset = PRESETS[key]
        files = (*_FILES, _TOKENIZER) if preset.has_text else _FILES
        return _from_hub(preset.repository, files, f" ({preset.megabytes} MB)")
    if Path(name).is_dir():
        if absent := [file for file in _FILES if not (Path(name) / file).is_file()]:
            raise CpdeError(
                f"{name} is neither a training run nor a weights folder: it has no run.json or {absent[0]}. "
                "Pickled weights (.bin, .pth) are never loaded, as they can run code."
            )
        return Weights(Path(name))
    return _from_hub(_timm_repository(name), _FILES, "")


def _timm_repository(name: str) -> str:
    import timm

    model = name.removeprefix("timm/")
    is_known = model in timm.list_pretrained() or model in timm.list_models()
    config = timm.get_pretrained_cfg(model) if is_known else None
    if config is None or not config.hf_hub_id:
        raise CpdeError(
            f"There is no model {name!r}. Give a preset ({', '.join(PRESETS)}), a pretrained timm model "
            "such as resnet18.a1_in1k, or the folder of a training run or of weights."
        )
    return config.hf_hub_id


def _from_hub(repository: str, files: tuple[str, ...], size: str) -> Weights:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    paths = [try_to_load_from_cache(repository, file) for file in files]
    if not all(isinstance(path, str) for path in paths):
        # A warning, so that Python callers see it too.
        logger.warning("Downloading %s%s from huggingface.co, once.", repository, size)
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            # This fails at once without a network, where a download would retry for half a minute.
            get_hf_file_metadata(hf_hub_url(repository, files[0]))
            paths = [hf_hub_download(repository, file) for file in files]
        except Exception as error:  # the hub's client raises those of whichever HTTP library it uses
            raise CpdeError(
                f"The weights of {repository} are not on this machine and cannot be downloaded "
                f"({type(error).__name__}). Connect once, or copy {', '.join(files)} from "
                f"https://huggingface.co/{repository} into a folder and give that folder as the model."
            ) from error
    return Weights(Path(str(paths[0])).parent)
