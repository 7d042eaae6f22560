"""Train, validation and test splits that share no class."""

import itertools
import logging
import random
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Literal, get_args

from cpde_core.errors import CpdeError, some_of

logger = logging.getLogger(__name__)

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)


def class_key(name: str) -> str:
    """What stays the same however a class is spelt: `Golf (putting)`, `golf_putting`, `GolfPutting`."""
    folded = unicodedata.normalize("NFC", name).casefold()
    return "".join(character for character in folded if character not in " _-()'\t\xa0") or folded


def check_disjoint(classes: Mapping[Split, Iterable[str]]) -> None:
    keyed = {split: {class_key(name): name for name in names} for split, names in classes.items()}
    for first, second in itertools.combinations(keyed, 2):
        if shared := [name for key, name in keyed[first].items() if key in keyed[second]]:
            raise CpdeError(
                f"The {first} and {second} splits share the classes {some_of(shared)}. "
                "Few-shot splits must not: keep each class in one list."
            )


def split_classes(classes: Iterable[str], seed: int) -> dict[Split, list[str]]:
    """About 60 / 15 / 25 per cent, with the 5 classes that episodes need in each where there are enough."""
    names = sorted(set(classes))
    if len(names) < 3:
        raise CpdeError(
            f"A split by class needs 3 class folders or more, and there are {len(names)} ({some_of(names)}). "
            "For a flat folder, give lists with data.splits=."
        )
    random.Random(seed).shuffle(names)
    least = 5 if len(names) >= 12 else len(names) // 3
    val, test = (max(least, round(share * len(names))) for share in (0.15, 0.25))
    split: dict[Split, list[str]] = {
        "train": sorted(names[val + test :]),
        "val": sorted(names[:val]),
        "test": sorted(names[val : val + test]),
    }
    logger.info(
        "No split was given, so data.seed=%d split the classes %s. Figures will not compare with published ones.",
        seed,
        " / ".join(str(len(part)) for part in split.values()),
    )
    return split
