"""What a pipeline gives the training loop: a method, and examples to feed it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from cpde_core.fewshot.views import Views


class Examples(Dataset, ABC):
    """Labelled data, fetched a batch at a time."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self.classes = sorted(set(labels))
        numbers = {name: number for number, name in enumerate(self.classes)}
        self.targets = torch.tensor([numbers[label] for label in labels])

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: list[int]) -> tuple[Any, Tensor]:
        return self.load(rows), self.targets[rows]

    @abstractmethod
    def load(self, rows: list[int]) -> Any:
        """Read a batch in its most compact form. This may run in a worker, so nothing here is random."""

    @abstractmethod
    def prepare(self, loaded: Any, device: torch.device, augment: bool) -> Tensor:
        """Turn what `load` gave into the method's input, on `device`."""

    @property
    def useful_workers(self) -> int:
        """How many loading processes pay off when a GPU is waiting."""
        return 0

    def plain_batches(self, batches: Iterable[Tensor], device: torch.device, workers: int = 0) -> Iterator[Tensor]:
        """The inputs for batches of row numbers, without augmentation."""
        rows = [batch.tolist() for batch in batches]
        loader = DataLoader(self, batch_size=None, sampler=rows, num_workers=workers, generator=torch.Generator())
        return (self.prepare(loaded, device, augment=False) for loaded, _ in loader)


class Method(nn.Module, ABC):
    """A model together with its losses."""

    # How the embedding's channels divide; None if they are all of a kind.
    views: Views | None = None
    # Whether some parameters take no part in some steps, which parallel processes must be told.
    has_idle_parameters = False

    @abstractmethod
    def forward(self, inputs: Tensor, labels: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Return what `embed` would, and named scalars. All are logged; those in `loss_weights` make up the loss."""

    @abstractmethod
    def loss_weights(self, epoch: int) -> dict[str, float]: ...

    @abstractmethod
    def embed(self, inputs: Tensor) -> Tensor:
        """Return the embeddings [B, D] by which new classes are recognised."""

    def begin_epoch(self, epoch: int, inputs: Iterator[Tensor]) -> None:
        """A chance to fit parameters to a stream of shuffled training inputs."""

    def embed_all(self, batches: Iterable[Tensor]) -> Tensor:
        was_training = self.training
        self.eval()
        with torch.no_grad():
            embeddings = torch.cat([self.embed(inputs).float() for inputs in batches]).cpu()
        self.train(was_training)
        return embeddings
