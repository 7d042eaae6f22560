"""Hydra overrides from the command line, composed with the configs.

`@hydra.main` would take over logging, errors and `--help`, and make paths follow its grammar, so this uses `compose`.
"""

import argparse
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from cpde_cli.command import call
from cpde_cli.overrides import expand_sweep, path_in
from cpde_core.errors import CpdeError

OmegaConf.register_new_resolver("half", lambda count: count // 2, replace=True)


def config_arguments(config_name: str, arguments: list[str], description: str | None) -> Any:
    """Compose `configs/<config_name>.yaml` with a command's arguments, into plain values.

    Like `--help`, `--cfg` and `--multirun` do their work here and exit.
    """
    command = config_name.replace("_", "-")
    parser = _parser(command, description)
    options = parser.parse_intermixed_args(_with_cfg_job(arguments))
    if options.cfg and options.multirun:
        parser.error("--cfg shows one run, so leave out --multirun")
    with _short_errors(command):
        if options.multirun:
            _run_sweep(config_name, options.overrides, options.config_dir)
            parser.exit()
        config = compose_config(config_name, options.overrides, options.config_dir)
        if options.cfg:
            shown = OmegaConf.select(config, options.package)
            if not OmegaConf.is_config(shown):
                raise CpdeError(f"{options.package} is not a group of settings.")
            print(OmegaConf.to_yaml(shown, resolve=options.resolve), end="")
            parser.exit()
        return _plain_values(config, command)


def compose_config(config_name: str, overrides: list[str], config_dir: Path | None = None) -> DictConfig:
    if unused := [each for each in overrides if re.match(r"[+~]*hydra[./](?!searchpath)", each)]:
        raise CpdeError(f"{unused[0]} would have no effect. Give out= for the folder, and --multirun for a sweep.")
    others = [override for override in overrides if path_in(override) is None]
    if config_dir:
        if not config_dir.is_dir():
            raise CpdeError(f"--config-dir {config_dir} is not a folder.")
        location = QuotedString(f"file://{config_dir.resolve()}", Quote.single).with_quotes()
        others.append(f"hydra.searchpath=[{location}]")
    with initialize_config_module("cpde_configs", version_base="1.3"):
        config = compose(config_name, others)
    if "experiment" in config:
        raise CpdeError("The experiment's file would have no effect. Its first line must be `# @package _global_`.")
    for override in overrides:
        if (path := path_in(override)) is not None:
            # OmegaConf would expand `${`.
            OmegaConf.update(config, override.partition("=")[0], path.replace("${", r"\${"))
    return config


def _parser(command: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"cpde {command}", description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="run each of KEY=A,B in a folder of its own")
    parser.add_argument("-cd", "--config-dir", type=Path, help="a folder of your own configs, with experiment/*.yaml")
    parser.add_argument("-c", "--cfg", nargs="?", choices=["job"], help="print every setting and stop")
    parser.add_argument("-p", "--package", default="", metavar="KEY", help="with --cfg: only the settings under KEY")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: fill in interpolations")
    return parser


def _with_cfg_job(arguments: list[str]) -> list[str]:
    """A bare `--cfg` must not take the override after it for its value."""
    return [
        "--cfg=job" if word in ("-c", "--cfg") and not following.isalpha() else word
        for word, following in pairwise([*arguments, ""])
    ]


def _run_sweep(config_name: str, overrides: list[str], config_dir: Path | None) -> None:
    command = config_name.replace("_", "-")
    folder_key = "out" if "out" in set(compose_config(config_name, [])) else "store"
    folders = [path_in(override) for override in overrides if override.startswith(f"{folder_key}=")]
    if not folders or not folders[-1]:
        raise CpdeError(f"Give {folder_key}=DIR. Each run of the sweep gets a folder in it.")
    runs = expand_sweep(overrides, folder_key, Path(folders[-1]))
    # A mistake in the last run should not wait for the others.
    for words in runs:
        _plain_values(compose_config(config_name, words, config_dir), command)
    for words in runs:
        call(command, *words, *([f"--config-dir={config_dir}"] if config_dir else []))


def _plain_values(config: DictConfig, command: str) -> Any:
    if missing := sorted(OmegaConf.missing_keys(config)):
        raise CpdeError(f"Give {' '.join(f'{key}=...' for key in missing)}. See `cpde {command} --help`.")
    return OmegaConf.to_container(config, resolve=True)


@contextmanager
def _short_errors(command: str) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        # Adding a misspelt key, as Hydra suggests, would not help. Adding a config group does.
        cause = re.split(r"Config search path:|\nTo append to your config", str(error))[0].strip()
        raise CpdeError(f"{cause}\n`cpde {command} --cfg` lists the settings.") from error
