"""A `Method` as Lightning sees it: the steps, and what happens between epochs."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from lightning.pytorch import LightningModule
from torch import Tensor
from torch.utils.data import DataLoader, Sampler

from cpde_core.cpde.total_loss import total_loss
from cpde_core.errors import CpdeError
from cpde_core.fewshot.evaluation import evaluate_episodes
from cpde_core.io.tensor_files import load_weights
from cpde_core.training.batches import draw_batches, steps_per_epoch
from cpde_core.training.checkpoint import Checkpoint, History
from cpde_core.training.episode_loss import episode_terms
from cpde_core.training.method import Examples, Method
from cpde_core.training.optimizers import build_optimizer, load_optimizer_tensors, optimizer_tensors
from cpde_core.training.settings import TrainSettings

# Unit embeddings that differ by less than this carry little but rounding error.
_COLLAPSED_SPREAD = 1e-3


class MethodModule(LightningModule):
    """Each epoch draws its randomness from the seed and its own number, so a resumed run repeats nothing."""

    def __init__(
        self,
        method: Method,
        training: Examples,
        validation: Examples | None,
        settings: TrainSettings,
        seed: int,
        workers: int,
    ) -> None:
        super().__init__()
        self.method = method
        self.training_examples = training
        self.validation_examples = validation
        self.settings = settings
        self.seed = seed
        self.workers = workers
        # One row for the untrained model, then one for each finished epoch.
        self.history: History = []
        self.step_losses = torch.empty(0)
        self._terms: dict[str, list[Tensor]] = defaultdict(list)

    @property
    def epoch(self) -> int:
        """The number of finished epochs, over all attempts."""
        return len(self.history) - 1

    @property
    def steps_per_epoch(self) -> int:
        return steps_per_epoch(len(self.training_examples), self.settings)

    def batches(self, rank: int = 0, processes: int = 1) -> Tensor:
        """This epoch's rows for one of so many processes, [steps, rows]."""
        drawn = draw_batches(self.training_examples.labels, self.settings, self.seed, self.epoch)
        return drawn[:, rank::processes].flatten(1)

    def checkpoint(self) -> Checkpoint:
        optimizer = optimizer_tensors(self.trainer.optimizers[0])
        loss_scaler = self.trainer.precision_plugin.state_dict()
        return Checkpoint(self.history, self.step_losses, self.method.state_dict(), optimizer, loss_scaler)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.history, self.step_losses = checkpoint.history, checkpoint.step_losses
        load_weights(self.method, checkpoint.weights, "the resume file")
        load_optimizer_tensors(self.trainer.optimizers[0], checkpoint.optimizer)
        if checkpoint.loss_scaler:
            self.trainer.precision_plugin.load_state_dict(checkpoint.loss_scaler)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return build_optimizer(self.method, self.settings)

    def train_dataloader(self) -> DataLoader:
        return DataLoader(
            self.training_examples,
            batch_size=None,
            sampler=_OwnShare(self),
            num_workers=self.workers,
            persistent_workers=self.workers > 0,
            pin_memory=self.device.type == "cuda",
            # Starting workers must not draw from the generator that augmentation uses.
            generator=torch.Generator(),
        )

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        loaded, labels = batch
        return self.training_examples.prepare(loaded, device, augment=True), labels.to(device, non_blocking=True)

    def on_train_epoch_start(self) -> None:
        entropy = np.random.SeedSequence([self.seed, self.epoch, self.global_rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))
        self.method.begin_epoch(self.epoch, self.training_examples.plain_batches(self.batches(), self.device))
        if self.trainer.world_size > 1:
            for tensor in itertools.chain(self.method.parameters(), self.method.buffers()):
                torch.distributed.broadcast(tensor.data, 0)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.settings.learning_rate_at(self.epoch)

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        embeddings, terms = self.method(*batch)
        loss = total_loss(terms, self.method.loss_weights(self.epoch))
        if episodic := self.settings.episodic:
            terms |= episode_terms(embeddings, episodic)
            loss = terms["episode"] + episodic.method_weight * loss
        # Values stay on the device until the epoch ends, so that the step never waits for the GPU.
        for name, value in {"loss": loss, **terms}.items():
            self._terms[name].append(value.detach().float())
        return loss

    def close_epoch(self) -> dict[str, float]:
        """Average the epoch's terms, validate, and add the row to the history."""
        number = len(self.history)
        row: dict[str, float] = {"epoch": number}
        for name, values in self._terms.items():
            by_step = self.trainer.strategy.reduce(torch.stack(values)).cpu()
            row[name] = float(by_step.mean())
            if name == "loss":
                self.step_losses = torch.cat([self.step_losses, by_step])
        self._terms.clear()
        if broken := [name for name, value in row.items() if not math.isfinite(value)]:
            raise _stopped(f"{', '.join(broken)} turned NaN or infinite in epoch {number}")
        if number:
            row["learning_rate"] = self.settings.learning_rate_at(self.epoch)
        validation = self.settings.validation
        if number == self.settings.epochs or (number % validation.every == 0 and (number or validation.start_competes)):
            row |= self._validate(number)
        self.history.append(row)
        return row

    def _validate(self, number: int) -> dict[str, float]:
        examples = self.validation_examples
        if examples is None:
            self._embed(self.training_examples, self.batches()[0], number)
            return {}
        embeddings = self._embed(examples, torch.arange(len(examples)), number)
        protocol = self.settings.validation.model_dump(exclude={"every", "start_competes"})
        protocol["views"] = self.method.views
        return {"val_accuracy": evaluate_episodes(embeddings, examples.labels, **protocol).accuracy}

    def _embed(self, examples: Examples, rows: Tensor, number: int) -> Tensor:
        batches = examples.plain_batches(rows.split(self.settings.batch_size), self.device, self.workers)
        with self.trainer.precision_plugin.forward_context():
            embeddings = self.method.embed_all(batches)
        if not embeddings.isfinite().all():
            raise _stopped(f"the embeddings turned NaN or infinite in epoch {number}")
        if F.normalize(embeddings).std(0).norm() < _COLLAPSED_SPREAD:
            raise _stopped(f"the embedding collapsed in epoch {number}: all examples look the same")
        return embeddings


class _OwnShare(Sampler[list[int]]):
    """This process's part of each batch."""

    def __init__(self, module: MethodModule) -> None:
        self.module = module

    def __len__(self) -> int:
        return self.module.steps_per_epoch

    def __iter__(self) -> Iterator[list[int]]:
        trainer = self.module.trainer
        yield from self.module.batches(trainer.global_rank, trainer.world_size).tolist()


def _stopped(cause: str) -> CpdeError:
    return CpdeError(f"Training stopped: {cause}. Lower train.learning_rate or a loss's weight, with a new `out=`.")
