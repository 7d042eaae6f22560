"""The part of a recogniser's file that comes from footage: the fitted model, and the excerpts to fit it again."""

from typing import Self

import torch
from pydantic import NonNegativeInt, PositiveFloat
from torch import Tensor

from cpde_core.io.tensor_files import under, within
from cpde_core.settings import Settings
from cpde_video.annotations.marks import Mark
from cpde_video.footage.descriptors import Describer
from cpde_video.footage.marked import MarkedFootage
from cpde_video.footage.model import FootageModel
from cpde_video.footage.regression import Regression
from cpde_video.footage.takes import Take
from cpde_video.footage.tracks import Track
from cpde_video.recognition.taught_video import TaughtVideo

Tensors = dict[str, Tensor]


class VideoRecord(Settings):
    name: str
    digest: str
    marks: tuple[Mark, ...]
    fully_annotated: bool
    withdrawn: tuple[Mark, ...]
    takes: list[tuple[NonNegativeInt, NonNegativeInt]]  # each one's first step and length

    @classmethod
    def of(cls, video: TaughtVideo) -> Self:
        footage = video.footage
        return cls(
            name=video.name,
            digest=video.digest,
            marks=footage.marks,
            fully_annotated=footage.fully_annotated,
            withdrawn=footage.withdrawn,
            takes=[(take.first_step, len(take)) for take in footage.takes],
        )

    def video(self, tensors: Tensors) -> TaughtVideo:
        own = f"videos.{self.digest}"
        takes = tuple(
            Take(first, tensors[f"{own}.pooled.{first}"], torch.empty(length, 0), tensors[f"{own}.signs.{first}"])
            for first, length in self.takes
        )
        footage = MarkedFootage(takes, self.marks, self.fully_annotated, self.withdrawn, tensors.get(f"{own}.counts"))
        return TaughtVideo(self.name, self.digest, footage)


class FootageModelRecord(Settings):
    actions: tuple[str, ...]
    usual_seconds: tuple[PositiveFloat, ...]
    tracks: tuple[Track, ...]

    @classmethod
    def of(cls, model: FootageModel) -> Self:
        return cls.model_validate(model, from_attributes=True)

    def model(self, tensors: Tensors) -> FootageModel:
        describer, regression = Describer(**under("describer.", tensors)), Regression(**under("regression.", tensors))
        return FootageModel(
            **dict(self), describer=describer, regression=regression, least_signs=tensors["least_signs"]
        )


def video_tensors(video: TaughtVideo) -> Tensors:
    tensors = {} if video.footage.counts is None else {"counts": video.footage.counts}
    for take in video.footage.takes:
        tensors |= {f"pooled.{take.first_step}": take.pooled[:], f"signs.{take.first_step}": take.signs[:]}
    return within(f"videos.{video.digest}.", tensors)


def model_tensors(model: FootageModel) -> Tensors:
    tensors = within("describer.", vars(model.describer)) | within("regression.", vars(model.regression))
    return tensors | {"least_signs": model.least_signs}
