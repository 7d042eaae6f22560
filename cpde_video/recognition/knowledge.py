"""All that a recogniser was taught, apart from its model."""

from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import torch
from torch import Tensor

from cpde_core.errors import CpdeError
from cpde_video.features.model import VideoModel
from cpde_video.footage.model import FootageModel
from cpde_video.recognition.examples import Example, classes_of
from cpde_video.recognition.taught_video import TaughtVideo

Classifier = Literal["ridge", "prototype", "logistic", "auto"]


@dataclass(frozen=True)
class Lessons:
    """The part of `Knowledge` that teaching makes, and that changes as one. It may be empty."""

    examples: tuple[Example, ...] = ()
    videos: tuple[TaughtVideo, ...] = ()
    background: tuple[Example, ...] = ()
    footage_model: FootageModel | None = None


@dataclass(frozen=True)
class Knowledge:
    examples: tuple[Example, ...]
    classifier: Classifier
    name_vectors: dict[str, Tensor]  # by label; empty if names are no evidence
    blanks: Tensor  # see `Vetoes`
    videos: tuple[TaughtVideo, ...] = ()
    background: tuple[Example, ...] = ()  # unmarked stretches of the videos, as unlisted examples of "not this"
    footage_model: FootageModel | None = None

    def __post_init__(self) -> None:
        if self.classifier not in get_args(Classifier):
            raise CpdeError(f"Unknown classifier {self.classifier!r}. Use {', '.join(get_args(Classifier))}.")
        if not self.classes:
            raise CpdeError("A recogniser needs at least one example of an action.")

    @property
    def classes(self) -> list[str]:
        return classes_of(self.examples)

    @property
    def lessons(self) -> Lessons:
        return Lessons(self.examples, self.videos, self.background, self.footage_model)

    @property
    def for_clips(self) -> Self:
        """With the background among the examples."""
        return replace(self, examples=(*self.examples, *self.background), background=())

    def with_names(self, model: VideoModel, names: bool) -> Self:
        """With a vector for each class's name, if the model reads them; or with none."""
        known = {label: self.name_vectors[label] for label in self.classes if names and label in self.name_vectors}
        if (new := [label for label in self.classes if label not in known]) and names:
            # Weights that have lost their tokenizer cannot vouch for a new name, but the known ones still hold.
            if model.reads_names:
                known |= zip(new, model.name_vectors(new), strict=True)
            elif known:
                known |= dict.fromkeys(new, torch.zeros_like(next(iter(known.values()))))
        return replace(self, name_vectors=known)
