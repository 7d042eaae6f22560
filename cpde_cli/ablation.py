"""A table of experiments, each trained and evaluated by the ordinary commands."""

import json
import statistics
from pathlib import Path

from cpde_cli.command import call
from cpde_cli.config import config_arguments
from cpde_core.errors import CpdeError
from cpde_core.io.files import write_file
from cpde_core.reports.tables import csv_rows, text_table

_EVALUATION_KEYS = {
    *("protocol", "split", "way", "shots", "queries", "episodes", "classifier", "top_k"),
    *("names", "separate_groups", "device", "precision"),
}
_SHARED_KEYS = {"store", "data.root", "data.splits", "data.seed"}

Results = list[dict[str, float]]


class Ablation:
    def __init__(self, overrides: dict[str, str], config_dir: Path | None) -> None:
        if "out" not in overrides or not {"store", "data.root"} & set(overrides):
            raise CpdeError("Give out=DIR, and store=STORE for video or data.root=IMAGES for images.")
        self.out = Path(overrides["out"]).expanduser()
        self.pipeline = "video" if "store" in overrides else "image"
        words = {key: f"{key}={value}" for key, value in overrides.items() if key != "out"}
        self.training = [word for key, word in words.items() if key not in _EVALUATION_KEYS]
        self.training += ["--config-dir", str(config_dir)] if config_dir else []
        self.evaluation = [word for key, word in words.items() if key in _EVALUATION_KEYS | _SHARED_KEYS]
        self.split = overrides.get("split", "test")

    def run(self, experiments: list[str], seeds: list[int]) -> str:
        """Write `ablation.csv`, with each seed's figures, and return the table of their means."""
        if not experiments:
            raise CpdeError("Name the experiments, such as cub_cosine cub_cpde.")
        # A misspelt last experiment should not wait for the others to train.
        configs = [
            config_arguments(f"train_{self.pipeline}", [f"experiment={name}", "out=out", *self.training], None)
            for name in experiments
        ]
        table: dict[str, dict[int | None, Results]] = {}
        for backbone in dict.fromkeys(config["backbone"] for config in configs if self.pipeline == "video"):
            name = Path(backbone).name
            for pooling in ("mean", "statistics"):
                options = [f"pooling={pooling}", *["names=false"] * (pooling == "mean")]
                results = self._evaluate(backbone, self.out / f"untrained-{name}-{pooling}", options)
                table[f"{name}, untrained, {pooling}"] = {None: results}
        for name in experiments:
            for seed in seeds:
                folder = self.out / name / f"seed{seed}"
                call(
                    f"train-{self.pipeline}",
                    f"experiment={name}",
                    f"seed={seed}",
                    f"out={folder}",
                    *self.training,
                )
                table.setdefault(name, {})[seed] = self._evaluate(str(folder), folder / self.split, [])
        return self._tabulate(table)

    def _evaluate(self, model: str, out: Path, options: list[str]) -> Results:
        call(
            f"evaluate-{self.pipeline}",
            f"model={model}",
            f"out={out}",
            *self.evaluation,
            *options,
            quiet=True,
        )
        return json.loads((out / "results.json").read_bytes())["results"]

    def _tabulate(self, table: dict[str, dict[int | None, Results]]) -> str:
        columns = ("way", "shot", "accuracy", "ci95")
        records = [
            (name, seed, self.split, *(result[column] for column in columns))
            for name, by_seed in table.items()
            for seed, results in by_seed.items()
            for result in results
        ]
        write_file(self.out / "ablation.csv", csv_rows([("model", "seed", "split", *columns), *records]))
        rows = [[name, *map(_cell, zip(*by_seed.values(), strict=True))] for name, by_seed in table.items()]
        header = dict.fromkeys(f"{way}-way {shot}-shot" for *_, way, shot, _, _ in records)
        return text_table([f"{self.split} split", *header], rows)


def _cell(seeds: tuple[dict[str, float], ...]) -> str:
    accuracies = [result["accuracy"] for result in seeds]
    if len(seeds) == 1:
        return f"{accuracies[0]:.2f} ± {seeds[0]['ci95']:.2f}"
    return f"{statistics.mean(accuracies):.2f} (sd {statistics.stdev(accuracies):.2f} over {len(seeds)} seeds)"
