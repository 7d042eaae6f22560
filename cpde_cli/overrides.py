"""Hydra's overrides as people type them: with paths that need no quotes, and with sweeps."""

import itertools
import os
from pathlib import Path
from urllib.parse import quote

from hydra import initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser

from cpde_core.errors import CpdeError

# These values bypass Hydra's grammar, which rejects `=`, commas, brackets and accents.
_PATH_KEYS = {"backbone", "data.root", "data.splits", "model", "out", "pretrained", "store"}

MAX_SWEPT_RUNS = 1000


def path_in(override: str) -> str | None:
    """The path that an override gives, if its key takes one."""
    key, _, value = override.partition("=")
    if key not in _PATH_KEYS or value in ("", "null"):
        return None
    path = value[1:-1] if _is_quoted(value) else value
    # Shells leave a `~` after `data.root=` alone.
    return str(Path(path).expanduser()) if path.startswith("~/") else path


def expand_sweep(overrides: list[str], folder_key: str, folder: Path) -> list[list[str]]:
    """The overrides of each run. Its folder is named after its swept values, so a sweep can resume or grow."""
    with initialize_config_module("cpde_configs", version_base="1.3"):
        parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        choices = [_choices(override, parser) for override in overrides if not override.startswith(f"{folder_key}=")]
    runs = list(itertools.islice(itertools.product(*choices), MAX_SWEPT_RUNS + 1))
    if not 0 < len(runs) <= MAX_SWEPT_RUNS:
        raise CpdeError(f"A sweep must have 1 to {MAX_SWEPT_RUNS} runs. Check its ranges and patterns.")
    swept = [place for place, each in enumerate(choices) if len(each) > 1]
    folders = (folder.joinpath(*(quote(run[place], safe="=,[]+@") for place in swept)) for run in runs)
    return [[*run, f"{folder_key}={own}"] for run, own in zip(runs, folders, strict=True)]


def _choices(override: str, parser: OverridesParser) -> list[str]:
    key, _, value = override.partition("=")
    if path := path_in(override):
        is_one = _is_quoted(value) or os.access(path, os.F_OK)
        return [override] if is_one else [f"{key}={part}" for part in value.split(",")]
    [parsed] = parser.parse_overrides([override])
    if not parsed.is_sweep_override():
        return [override]
    if not parsed.is_discrete_sweep():
        raise CpdeError(f"{override} has no fixed values. List them, or use range(START,STOP,STEP).")
    return [f"{key}={each}" for each in itertools.islice(parsed.sweep_string_iterator(), MAX_SWEPT_RUNS + 1)]


def _is_quoted(value: str) -> bool:
    return len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
