"""A backbone's weights. Wherever they come from, they end as a folder of the same few files."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from cpde_core.errors import CpdeError
from cpde_core.io.cache import remembered_hash
from cpde_core.io.files import hash_values, replacing

FILES = ("config.json", "model.safetensors")
TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Weights:
    folder: Path
    config: dict[str, Any]
    sha256: str

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        if absent := [name for name in FILES if not (folder / name).is_file()]:
            raise CpdeError(
                f"{folder} is neither a training run nor a weights folder: it has no run.json or {absent[0]}. "
                "Pickled weights (.bin, .pth) are never loaded, as they can run code."
            )
        try:
            config = dict(json.loads((folder / "config.json").read_bytes()))
        except (TypeError, ValueError) as error:
            raise CpdeError(f"{folder / 'config.json'} is damaged ({error}).") from error
        return cls(folder, config, remembered_hash(folder / "model.safetensors"))

    @property
    def path(self) -> Path:
        return self.folder / "model.safetensors"

    @property
    def tokenizer_path(self) -> Path:
        return self.folder / TOKENIZER

    @property
    def fingerprint(self) -> str:
        """Changes with the weights, and with the preprocessing that the config sets."""
        return hash_values(self.sha256, self.config)

    def copy_to(self, folder: Path) -> None:
        for name in (*FILES, TOKENIZER):
            if (self.folder / name).exists() and not (folder / name).exists():
                with replacing(folder / name) as partial:
                    shutil.copyfile(self.folder / name, partial)
