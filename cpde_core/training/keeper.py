"""Keeps the run folder in step with training: resuming, the best weights, logs and curves."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from torch.utils.tensorboard import SummaryWriter

from cpde_core.reports.progress import progress
from cpde_core.training.checkpoint import Checkpoint
from cpde_core.training.module import MethodModule
from cpde_core.training.records import plot_curves, write_metrics, write_step_losses
from cpde_core.training.runs import Run

logger = logging.getLogger(__name__)


class RunKeeper(Callback):
    """Only the first process touches the folder. `resources` closes what is opened here."""

    def __init__(self, run: Run, module: MethodModule, resources: ExitStack, add_files: Callable[[], None]) -> None:
        self.run = run
        self.module = module
        self.resources = resources
        self.add_files = add_files

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        checkpoint = None
        if trainer.is_global_zero:
            self.resources.enter_context(self.run.writing())
            self.add_files()
            if self.run.resume_path.exists():
                checkpoint = Checkpoint.load(self.run.resume_path)
                logger.info("Resuming %s after epoch %d.", self.run.folder, len(checkpoint.history) - 1)
        self.checkpoint = trainer.strategy.broadcast(checkpoint)
        if self.checkpoint:
            self.module.history = self.checkpoint.history
            self.module.step_losses = self.checkpoint.tensors["step_losses"]
            trainer.fit_loop.max_epochs = self.module.settings.epochs - self.module.epoch

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        module = self.module
        steps = module.steps_per_epoch
        done, hidden = max(0, module.epoch) * steps, not trainer.is_global_zero
        self.bar = self.resources.enter_context(
            progress(None, "Training", "steps", total=module.settings.epochs * steps, initial=done, disable=hidden)
        )
        if trainer.is_global_zero:
            writer = SummaryWriter(self.run.folder / "tensorboard", purge_step=0)
            self.board = self.resources.enter_context(writer)
            for row in module.history:
                self._log(row)
        if self.checkpoint:
            self.checkpoint.restore(module.method, trainer.optimizers[0])
            self.checkpoint = None
            # The run may have been broken between the resume file and the files that follow it.
            self._publish(trainer)
        else:
            self.on_train_epoch_end(trainer, module)

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.bar.update()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        row = self.module.close_epoch()
        shown = {name: value for name, value in row.items() if name in ("epoch", "loss", "val_accuracy")}
        self.bar.set_postfix(shown, refresh=False)
        if trainer.is_global_zero:
            Checkpoint.of(self.module.method, trainer.optimizers[0], self.module.history, self.module.step_losses).save(
                self.run.resume_path
            )
            self._log(row)
        self._publish(trainer)

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.is_global_zero:
            self.bar.close()
            write_step_losses(self.run.folder / "steps.csv", self.module.step_losses.tolist())
            plot_curves(self.run.folder / "curves.png", self.module.history, self.module.step_losses.tolist())
            self.run.resume_path.unlink()
            best = self._best_row()
            score = f" ({best['val_accuracy']:.2f}% on validation episodes)" if "val_accuracy" in best else ""
            logger.info("%s keeps epoch %d%s.", self.run.folder, best["epoch"], score)

    def _best_row(self) -> dict[str, float]:
        """The first with the highest validation accuracy, or the latest while there is none."""
        validated = [row for row in self.module.history if "val_accuracy" in row]
        return max(validated, key=lambda row: row["val_accuracy"], default=self.module.history[-1])

    def _publish(self, trainer: Trainer) -> None:
        if trainer.is_global_zero:
            row = self.module.history[-1]
            if row is self._best_row():
                self.run.save_weights(self.module.method.state_dict(), int(row["epoch"]), row.get("val_accuracy"))
            write_metrics(self.run.metrics_path, self.module.history)

    def _log(self, row: dict[str, float]) -> None:
        for name, value in row.items():
            if name != "epoch":
                self.board.add_scalar(name, value, row["epoch"])
