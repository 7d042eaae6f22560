"""Many `results.json` as one table, for a paper or a spreadsheet."""

import json
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tabulate import tabulate

from cpde_core.errors import CpdeError
from cpde_core.reports.tables import csv_rows, text_table
from cpde_core.reports.text import printable

# Results can be compared only if they agree in these.
_EPISODE_KEYS = ("split", "way", "queries", "episodes", "seed", "top_k", "dirichlet")


@dataclass(frozen=True)
class Measurement:
    model: str
    seed: int | None  # of training
    episodes: dict[str, object]
    by_shot: dict[int, tuple[float, float]]  # accuracy and ci95
    notices: list[str]


def read_measurement(folder: Path, model: str, seed: int | None) -> Measurement:
    path = folder / "results.json"
    try:
        record = json.loads(path.read_bytes())
        episodes = {key: record["config"].get(key) for key in _EPISODE_KEYS}
        by_shot = {int(row["shot"]): (float(row["accuracy"]), float(row["ci95"])) for row in record["results"]}
        return Measurement(model, seed, episodes, by_shot, record.get("notices", []))
    except (LookupError, TypeError, ValueError) as error:
        raise CpdeError(f"{path} is damaged ({error}). Evaluate that model again.") from error


def as_csv(measurements: list[Measurement]) -> str:
    """A row for each seed and number of shots."""
    rows = [
        (each.model, each.seed, each.episodes["split"], each.episodes["way"], shot, *figures)
        for each in measurements
        for shot, figures in each.by_shot.items()
    ]
    return csv_rows([("model", "seed", "split", "way", "shot", "accuracy", "ci95"), *rows])


def as_table(measurements: list[Measurement], style: Literal["markdown", "latex"]) -> str:
    """A row for each model, over its seeds. Their notices follow it."""
    episodes = _shared_episodes(measurements)
    shots = sorted({shot for each in measurements for shot in each.by_shot})
    header = [f"{episodes['split']} split", *(f"{episodes['way']}-way {shot}-shot" for shot in shots)]
    rows = []
    for model in dict.fromkeys(each.model for each in measurements):
        seeds = [each.by_shot for each in measurements if each.model == model]
        rows.append([printable(model), *(_cell([seed[shot] for seed in seeds if shot in seed]) for shot in shots)])
    notes = dict.fromkeys(printable(f"{each.model}: {notice}") for each in measurements for notice in each.notices)
    if style == "markdown":
        return "\n\n".join([text_table(header, rows), *notes])
    table = tabulate(rows, header, tablefmt="latex_booktabs", disable_numparse=True).replace("±", r"$\pm$")
    return "\n".join([table, *(f"% {note}" for note in notes)])


def _shared_episodes(measurements: list[Measurement]) -> dict[str, object]:
    first = measurements[0]
    for other in measurements:
        if differing := [key for key in _EPISODE_KEYS if other.episodes[key] != first.episodes[key]]:
            raise CpdeError(
                f"The results of {first.model} and {other.model} differ in `{differing[0]}`, so they cannot share "
                "a table. Run the ablation again, which evaluates all on the same episodes."
            )
    return first.episodes


def _cell(seeds: list[tuple[float, float]]) -> str:
    if len(seeds) < 2:
        return "".join(f"{accuracy:.2f} ± {ci95:.2f}" for accuracy, ci95 in seeds)
    accuracies = [accuracy for accuracy, _ in seeds]
    return f"{statistics.mean(accuracies):.2f} (sd {statistics.stdev(accuracies):.2f} over {len(seeds)} seeds)"
