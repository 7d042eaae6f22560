"""Figures made of numbers: CPDE's Figures 5 and 6, and the episodes' confusions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from matplotlib.colors import PowerNorm
from torch import Tensor

from cpde_core.experiments.analysis.subject import FigureWithData, Subject
from cpde_core.fewshot.attribution import keep_top, sorted_bins
from cpde_core.reports.plots import new_figure
from cpde_core.reports.text import printable

_CHANNEL_COUNTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000)


@dataclass(frozen=True)
class KeptAccuracy:
    """Accuracy in per cent by the number of channels kept, in ascending order up to all of them."""

    new: dict[int, float]
    known: dict[int, float]

    @classmethod
    def of(cls, subject: Subject) -> "KeptAccuracy":
        """New examples keep their own strongest channels; known classes keep their largest weights."""
        primitives = subject.data["new"].primitives
        width = primitives.shape[1]
        counts = [*(count for count in _CHANNEL_COUNTS if count < width), width]
        new = {count: subject.episodes(keep_top(primitives, count), "prototype").accuracy for count in counts}
        known = {}
        if subject.class_weights is not None:
            for count in counts:
                logits = subject.data["known"].primitives @ F.normalize(keep_top(subject.class_weights, count)).T
                known[count] = 100 * float((logits.argmax(1) == _known_targets(subject)).float().mean())
        return cls(new, known)

    def enough_channels(self) -> str:
        enough = next(count for count, share in _shares(self.new).items() if share >= 95)
        return f"{enough} of {max(self.new)}"


def kept_accuracy_figure(runs: Mapping[str, KeptAccuracy]) -> FigureWithData:
    figure = new_figure(9, 3.8 + 0.15 * len(runs))
    table: list[list[object]] = [["run", "classes", "channels", "accuracy", "per cent kept"]]
    for place, side in enumerate(("new", "known"), 1):
        axes = figure.add_subplot(1, 2, place, title=f"{side} classes", xlabel="top k channels", xscale="log")
        axes.set_ylabel("% of the accuracy with all")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.axhline(95, color="grey", linestyle=":")
        for number, (name, kept) in enumerate(runs.items()):
            accuracies = kept.new if side == "new" else kept.known
            shares = _shares(accuracies)
            label = f" {printable(name)}" if side == "new" else None
            axes.plot(list(shares), list(shares.values()), ".-", color=f"C{number % 10}", label=label)
            table += [[name, side, count, accuracies[count], share] for count, share in shares.items()]
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return FigureWithData(figure, table)


def sorted_bins_figure(subject: Subject) -> FigureWithData | None:
    if subject.class_weights is None:
        return None
    weights, activations = sorted_bins(subject.class_weights, subject.data["known"].primitives, _known_targets(subject))
    figure, bins = new_figure(6, 3), np.arange(1, len(weights) + 1)
    axes = figure.add_subplot(xlabel="channels in bins, by ascending weight", ylabel="share of the largest bin")
    axes.bar(bins - 0.2, weights.numpy(), 0.4, label="weight")
    axes.bar(bins + 0.2, activations.numpy(), 0.4, label="activation")
    axes.legend(frameon=False)
    rows = zip(bins.tolist(), weights.tolist(), activations.tolist(), strict=True)
    return FigureWithData(figure, [("bin", "weight", "activation"), *rows])


def class_accuracy_figure(classes: list[str], confusion: Tensor) -> FigureWithData:
    """The classes stay in the order given, from the top, so that runs can be compared bar by bar."""
    accuracies = _row_percentages(confusion).diagonal()
    figure = new_figure(6, 1 + 0.2 * len(classes))
    axes = figure.add_subplot(xlabel="accuracy, %", xlim=(0, 100), ylim=(len(classes) - 0.4, -0.6))
    axes.barh(range(len(classes)), accuracies.numpy())
    axes.set_yticks(range(len(classes)), map(_short, classes), size=8)
    rows = zip(classes, accuracies.tolist(), confusion.sum(1).tolist(), strict=True)
    return FigureWithData(figure, [("class", "accuracy", "queries"), *rows])


def confusion_figure(classes: list[str], confusion: Tensor) -> FigureWithData:
    side = min(4 + 0.12 * len(classes), 24)
    figure = new_figure(side + 1, side)
    axes = figure.add_subplot(xlabel="predicted", ylabel="true")
    # The square root keeps rare confusions visible beside the diagonal.
    image = axes.imshow(_row_percentages(confusion).numpy(), cmap="Blues", norm=PowerNorm(0.5, 0, 100))
    figure.colorbar(image, label="% of the class's queries", shrink=0.6)
    axes.set_xticks(range(len(classes)), map(_short, classes), rotation=90, size=7)
    axes.set_yticks(range(len(classes)), map(_short, classes), size=7)
    rows = ([name, *counts] for name, counts in zip(classes, confusion.tolist(), strict=True))
    return FigureWithData(figure, [["true \\ predicted", *classes], *rows])


def _known_targets(subject: Subject) -> Tensor:
    return torch.tensor(list(map(subject.run.header.classes.index, subject.data["known"].labels)))


def _shares(accuracies: dict[int, float]) -> dict[int, float]:
    return {count: 100 * accuracy / max(accuracies[max(accuracies)], 1e-9) for count, accuracy in accuracies.items()}


def _row_percentages(confusion: Tensor) -> Tensor:
    return 100 * confusion / confusion.sum(1, keepdim=True).clamp_min(1)


def _short(name: str) -> str:
    return printable(name if len(name) <= 28 else name[:27] + "…")
