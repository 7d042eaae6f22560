"""What a recogniser knows of each clip that it was taught."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.splits import class_key
from cpde_video.annotations.marks import NOT_THIS
from cpde_video.decoding.clip import Clip

logger = logging.getLogger(__name__)

MAX_EXAMPLES = 5000


class Origin(NamedTuple):
    """Where in the taught footage an example was marked."""

    video: str  # its digest
    start_seconds: float
    end_seconds: float


@dataclass(frozen=True)
class Example:
    label: str | None  # None is "not this"
    name: str  # without its folders, which a shared recogniser should not give away
    seconds: float | None
    digest: str = field(repr=False)  # of its frames, or for a mark of its place
    features: Tensor = field(repr=False, compare=False)  # [T, D], from the backbone
    thumbnails: Clip | None = field(repr=False, compare=False)
    origin: Origin | None = field(default=None, repr=False)  # None for a whole clip


# An example itself, its number among the examples counting from 1, its name, or the label of a whole class.
Selector = Example | int | str


def classes_of(examples: Iterable[Example]) -> list[str]:
    return sorted({example.label for example in examples if example.label})


def merge(known: Sequence[Example], new: Iterable[Example]) -> tuple[Example, ...]:
    """Each clip once, as a copy would count twice and find itself when it is held out. The later label wins."""
    examples = {example.digest: example for example in known}
    for example in new:
        earlier = examples.get(example.digest, example)
        if earlier.label != example.label:
            same = "" if earlier.name == example.name else f", the same clip as {earlier.name},"
            labels = earlier.label or NOT_THIS, example.label or NOT_THIS
            logger.warning("%s%s was taught as %r, and is now %r.", example.name, same, *labels)
        examples[example.digest] = example if earlier.label != example.label else earlier
    return tuple(examples.values())


def select(examples: Sequence[Example], selectors: Iterable[Selector]) -> set[Example]:
    return {example for selector in selectors for example in _select(examples, selector)}


def _select(examples: Sequence[Example], selector: Selector) -> list[Example]:
    if isinstance(selector, int) and 1 <= selector <= len(examples):
        return [examples[selector - 1]]
    if isinstance(selector, str):
        if whole_class := [each for each in examples if class_key(each.label or NOT_THIS) == class_key(selector)]:
            return whole_class
        named = [each for each in examples if selector in (each.name, f"{each.label}/{each.name}")]
        if len(named) > 1:
            numbers = some_of(f"{examples.index(each) + 1} ({each.label or NOT_THIS})" for each in named)
            raise CpdeError(f"Several examples are named {selector}: numbers {numbers}. Give the number.")
        if named:
            return named
    if isinstance(selector, Example) and selector in examples:
        return [selector]
    raise CpdeError(f"There is no example or class {selector!r}. Give a name, or a number from 1 to {len(examples)}.")
