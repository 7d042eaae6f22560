"""The page of `cpde analyze`, and the files beside it."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from cpde_core.experiments.analysis.charts import (
    KeptAccuracy,
    class_accuracy_figure,
    confusion_figure,
    kept_accuracy_figure,
    sorted_bins_figure,
)
from cpde_core.experiments.analysis.galleries import channel_heatmaps, shared_primitives
from cpde_core.experiments.analysis.subject import EPISODES, FigureWithData, Subject
from cpde_core.io.files import write_file
from cpde_core.reports.pages import TEMPLATES, write_page
from cpde_core.reports.plots import save_figure
from cpde_core.reports.tables import csv_rows

logger = logging.getLogger(__name__)

_SECTIONS = {
    "heatmaps": (
        "Heatmaps (CPDE, Figures 3 and 4)",
        "Examples of new classes, under all channels weighted by their activation, and under single channels.",
    ),
    "bins": (
        "Weights and activations (CPDE, Figure 5)",
        "Over examples of known classes. Sparseness should empty the low bins of weight, and ER those of activation.",
    ),
    "top-k": (
        "Accuracy kept by the top k channels (CPDE, Figure 6)",
        "A new example keeps its k strongest channels, and is classified by prototypes. "
        "A known class keeps its k largest weights.",
    ),
    "shared": (
        "Shared primitives (CPDE, Figure 7)",
        "Those of a new example's 15 strongest channels that are also among a known class's top weights.",
    ),
    "components": (
        "Components (CORL, Figure 4)",
        "The most used components: the patches of new classes that each responds to most, and its usual spatial map.",
    ),
    "classes": ("Accuracy per class", "Over the queries of all episodes."),
    "confusion": ("Confusions", "What the queries of each class were taken for."),
}


def write_analysis(subjects: Iterable[Subject], folders: Sequence[Path], split: str, path: Path) -> None:
    """`subjects` may be lazy, so that only one model is in memory at a time."""
    figures: dict[str, list[dict[str, object]]] = {section: [] for section in _SECTIONS}

    def add(section: str, name: str, drawn: FigureWithData | None) -> None:
        if drawn:
            slug = re.sub(r"\W+", "-", name, flags=re.ASCII)[-60:]
            link = f"{path.stem}-figures/{section}-{len(figures[section]) + 1}-{slug}"
            png, pdf, csv = (path.parent / f"{link}.{suffix}" for suffix in ("png", "pdf", "csv"))
            save_figure(drawn.figure, png)
            save_figure(drawn.figure, pdf)
            write_file(csv, csv_rows(drawn.table))
            figures[section].append({"name": name, "png": png, "link": link})

    summary, kept = [], {}
    for name, subject in zip(_short_names(folders), subjects, strict=True):
        logger.info("Drawing %s.", name)
        new, classifier = subject.data["new"], subject.run.training_settings().validation.classifier
        result = subject.episodes(new.embeddings, classifier, subject.views)
        kept[name] = KeptAccuracy.of(subject)
        episodes = f"{EPISODES:,} of {result.way}-way {result.shot}-shot, {classifier}"
        summary.append({"name": name, "episodes": episodes, "result": result, "channels": kept[name].enough_channels()})
        add("heatmaps", name, channel_heatmaps(subject))
        add("bins", name, sorted_bins_figure(subject))
        add("shared", name, shared_primitives(subject))
        add("components", name, subject.component_figure)
        add("classes", name, class_accuracy_figure(sorted(set(new.labels)), result.confusion))
        add("confusion", name, confusion_figure(sorted(set(new.labels)), result.confusion))
    add("top-k", "All runs", kept_accuracy_figure(kept))
    sections = [
        {"title": title, "caption": caption, "figures": figures[key]} for key, (title, caption) in _SECTIONS.items()
    ]
    write_page(path, TEMPLATES / "analysis.html", split=split, summary=summary, sections=sections)


def _short_names(folders: Sequence[Path]) -> list[str]:
    """Each path from where they part, so that `a/seed0` and `b/seed0` stay distinct."""
    paths = [folder.resolve() for folder in folders]
    common = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(common).as_posix() for path in paths]
