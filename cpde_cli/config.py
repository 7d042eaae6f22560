"""Hydra overrides from the command line, composed with the configs."""

import argparse
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from cpde_core.errors import CpdeError

# These values bypass Hydra's grammar, which rejects `=`, commas, brackets and accents.
_PATH_KEYS = {"backbone", "data.root", "data.splits", "model", "out", "store"}


def config_arguments(config_name: str, arguments: list[str], description: str | None) -> Any:
    """Compose `configs/<config_name>.yaml` with a command's arguments, into plain values."""
    parser = argparse.ArgumentParser(
        f"cpde {config_name.replace('_', '-')}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument("--config-dir", type=Path, help="a folder of your own configs, with experiment/*.yaml")
    parser.add_argument("--cfg", action="store_true", help="print every setting and stop")
    options = parser.parse_intermixed_args(arguments)
    try:
        config = _compose(config_name, options.overrides, options.config_dir)
        if options.cfg:
            print(OmegaConf.to_yaml(config), end="")
            parser.exit()
        if missing := sorted(OmegaConf.missing_keys(config)):
            raise CpdeError(f"Give {' '.join(f'{key}=...' for key in missing)}. See `{parser.prog} --help`.")
        return OmegaConf.to_container(config, resolve=True)
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        cause = str(error).split("Config search path:")[0].split("\nTo append")[0].strip()
        raise CpdeError(f"{cause}\n`{parser.prog} --cfg` lists the settings.") from error


def _compose(config_name: str, overrides: list[str], config_dir: Path | None) -> Any:
    paths, others = {}, []
    for override in overrides:
        key, _, value = override.partition("=")
        if key in _PATH_KEYS and value not in ("", "null"):
            quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
            paths[key] = value[1:-1] if quoted else value
        else:
            others.append(override)
    if config_dir:
        if not config_dir.is_dir():
            raise CpdeError(f"--config-dir {config_dir} is not a folder.")
        location = QuotedString(f"file://{config_dir.resolve()}", Quote.single).with_quotes()
        others.append(f"hydra.searchpath=[{location}]")
    with initialize_config_module("cpde_configs", version_base="1.3"):
        config = compose(config_name, others)
    for key, value in paths.items():
        # Shells leave a `~` after `data.root=` alone, and OmegaConf would expand `${`.
        text = str(Path(value).expanduser()) if value.startswith("~/") else value
        OmegaConf.update(config, key, text.replace("${", r"\${"))
    return config
