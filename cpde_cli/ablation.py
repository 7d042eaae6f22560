"""Several experiments, each trained and evaluated by the ordinary commands."""

import itertools
from pathlib import Path
from typing import Any

from cpde_cli.command import call
from cpde_cli.config import compose_config, config_arguments
from cpde_cli.result_table import Measurement, read_measurement
from cpde_core.errors import CpdeError

_POOLINGS = ("mean", "statistics")


class Ablation:
    """Its folder holds `EXPERIMENT/seedN/SPLIT/results.json` and `untrained-BACKBONE-POOLING/results.json`."""

    def __init__(self, out: Path, overrides: dict[str, str], config_dir: Path | None) -> None:
        if not {"store", "data.root"} & set(overrides):
            raise CpdeError("Give store=STORE for video, or data.root=IMAGES for images.")
        if own := sorted({"experiment", "model", "pooling", "seed"} & set(overrides)):
            raise CpdeError(f"Each row has its own {own[0]}=. Name the experiments, and give seeds as --seeds 0 1 2.")
        self.out = out
        self.pipeline = "video" if "store" in overrides else "image"
        self.split = overrides.get("split", "test")
        trained, evaluated = (set(compose_config(f"{step}_{self.pipeline}", [])) for step in ("train", "evaluate"))
        evaluated.add("protocol")
        roots = {f"{key}={value}": key.lstrip("+~").split(".")[0] for key, value in overrides.items()}
        own_configs = [f"--config-dir={config_dir}"] if config_dir else []
        self.training = [word for word, root in roots.items() if root not in evaluated - trained] + own_configs
        self.evaluation = [word for word, root in roots.items() if root in evaluated] + own_configs

    def run(self, experiments: list[str], seeds: list[int]) -> list[Measurement]:
        configs = self._checked_configs(experiments)
        backbones = dict.fromkeys(config["backbone"] for config in configs if self.pipeline == "video")
        measurements = []
        for backbone, pooling in itertools.product(backbones, _POOLINGS):
            folder = self.out / f"untrained-{Path(backbone).name}-{pooling}"
            self._evaluate(backbone, folder, [f"pooling={pooling}", *(["names=false"] if pooling == "mean" else [])])
            measurements.append(_untrained(folder))
        for name, seed in itertools.product(experiments, seeds):
            folder = self.out / name / f"seed{seed}"
            call(f"train-{self.pipeline}", f"experiment={name}", f"seed={seed}", f"out={folder}", *self.training)
            self._evaluate(str(folder), folder / self.split, [])
            measurements.append(read_measurement(folder / self.split, name, seed))
        return measurements

    def _checked_configs(self, experiments: list[str]) -> list[dict[str, Any]]:
        """A mistake in the last experiment, or in the evaluation, should not wait for the others to train."""
        if not experiments:
            raise CpdeError("Name the experiments, such as cub_cosine cub_cpde.")
        config_arguments(f"evaluate_{self.pipeline}", ["model=model", "out=out", *self.evaluation], None)
        configs = {
            name: config_arguments(f"train_{self.pipeline}", [f"experiment={name}", "out=out", *self.training], None)
            for name in experiments
        }
        for first, second in itertools.combinations(experiments, 2):
            if configs[first] == configs[second]:
                raise CpdeError(f"{first} and {second} have the same settings. Does an override undo their difference?")
        return list(configs.values())

    def _evaluate(self, model: str, out: Path, options: list[str]) -> None:
        call(f"evaluate-{self.pipeline}", f"model={model}", f"out={out}", *self.evaluation, *options, quiet=True)


def finished_measurements(out: Path, experiments: list[str], seeds: list[int] | None, split: str) -> list[Measurement]:
    """What an ablation has left in `out`: of these experiments and seeds, or else of all."""
    untrained = (_untrained(path.parent) for path in sorted(out.glob("untrained-*/results.json")))
    trained = [
        read_measurement(path.parent, path.parents[2].name, int(seed))
        for path in sorted(out.glob(f"*/seed*/{split}/results.json"))
        if (seed := path.parents[1].name.removeprefix("seed")).isdecimal() and (not seeds or int(seed) in seeds)
    ]
    found = list(dict.fromkeys(each.model for each in trained))
    if absent := [name for name in experiments or found or ["any experiment"] if name not in found]:
        raise CpdeError(f"{out} has no results of {absent[0]} on the {split} split. Check out=, split= and --seeds.")
    chosen = [each for name in experiments or found for each in trained if each.model == name]
    return [each for each in untrained if each.episodes["split"] == split] + chosen


def _untrained(folder: Path) -> Measurement:
    backbone, _, pooling = folder.name.removeprefix("untrained-").rpartition("-")
    return read_measurement(folder, f"{backbone}, untrained, {pooling}", None)
