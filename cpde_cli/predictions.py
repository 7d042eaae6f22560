"""What `cpde predict` does around the recogniser: finding the clips, and printing the answers."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from cpde_core.reports.tables import csv_rows, text_table
from cpde_video.data.search import clips_in
from cpde_video.decoding.source import VideoError
from cpde_video.recognition.classifier import Prediction

logger = logging.getLogger(__name__)


def expand_folders(arguments: list[str]) -> list[str]:
    """Files keep the spelling that they were given in."""
    return [str(path) for word in arguments for path in (clips_in(Path(word)) if Path(word).is_dir() else [word])]


def print_predictions(
    results: Iterable[tuple[str, Prediction | VideoError]],
    classes: list[str],
    form: Literal["table", "json", "csv"],
) -> int:
    """Return the number of errors. JSON and CSV lines appear as they are ready."""
    errors, table = 0, []
    cells: list[object]
    if form == "csv":
        print(csv_rows([["path", "label", "familiarity", "error", *(f"p({name})" for name in classes)]]), end="")
    for path, result in results:
        if isinstance(result, VideoError):
            errors += 1
            logger.error("%s", result)
            record: dict[str, object] = {"path": path, "error": result.reason}
            cells, row = [path, None, None, result.reason, *[None] * len(classes)], [path, "(unreadable)"]
        else:
            record = {
                "path": path,
                "label": result.label,
                "scores": result.scores,
                "familiarity": result.familiarity,
            }
            cells = [path, result.label, result.familiarity, None, *(result.scores[name] for name in classes)]
            ranked = [f"{name} {probability:.0%}" for name, probability in result.scores.items()]
            row = [path, result.label or "(none of these)", *ranked[:2], f"{result.familiarity:.0%}"]
        if form == "table":
            table.append(row)
        else:
            print(json.dumps(record) + "\n" if form == "json" else csv_rows([cells]), end="", flush=True)
    if form == "table":
        print(text_table(("clip", "label", "best", "runner-up", "familiarity"), table))
    return errors
