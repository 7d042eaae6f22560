"""Keeps the run folder in step with training: resuming, the best weights, logs and curves."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import Logger
from tqdm import tqdm

from cpde_core.reports.progress import progress
from cpde_core.training.checkpoint import Checkpoint, Numbers
from cpde_core.training.loggers import open_loggers
from cpde_core.training.module import MethodModule
from cpde_core.training.records import plot_curves, write_metrics, write_step_losses
from cpde_core.training.runs import Run

logger = logging.getLogger(__name__)


class RunKeeper(Callback):
    """Only the first process touches the folder. `resources` closes what is opened here."""

    def __init__(
        self,
        run: Run,
        module: MethodModule,
        logger_config: Mapping[str, Any],
        add_files: Callable[[], None],
        resources: ExitStack,
    ) -> None:
        self.run = run
        self.module = module
        self.logger_config = logger_config
        self.add_files = add_files
        self.resources = resources
        # Which process this is, and so whether it logs and shows progress, is known only once fitting starts.
        self.loggers: list[Logger] = []
        self.bar = tqdm(disable=True)

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        module = self.module
        checkpoint = trainer.strategy.broadcast(self._open_folder() if trainer.is_global_zero else None)
        if checkpoint:
            module.restore(checkpoint)
            trainer.fit_loop.max_epochs = module.settings.epochs - module.epoch
        if trainer.is_global_zero:
            total, done = (epochs * module.steps_per_epoch for epochs in (module.settings.epochs, max(0, module.epoch)))
            self.bar = self.resources.enter_context(progress(None, "Training", "steps", total=total, initial=done))
        if not checkpoint:
            self.on_train_epoch_end(trainer, module)
        elif trainer.is_global_zero:
            # The run may have been broken between the resume file and the files that follow it.
            self._publish(module.history)

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.bar.update()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        row = self.module.close_epoch()
        if trainer.is_global_zero:
            shown = {name: value for name, value in row.items() if name in ("epoch", "loss", "val_accuracy")}
            self.bar.set_postfix(shown, refresh=False)
            self.module.checkpoint().save(self.run.resume_path)
            self._publish([row])

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.module.epoch < self.module.settings.epochs:
            # A run that Lightning ends early must not pass for a finished one.
            raise KeyboardInterrupt
        if trainer.is_global_zero:
            self.bar.close()
            step_losses = self.module.step_losses.tolist()
            write_step_losses(self.run.folder / "steps.csv", step_losses)
            plot_curves(self.run.folder / "curves.png", self.module.history, step_losses)
            self.run.resume_path.unlink()
            best = self._best_row()
            score = f" ({best['val_accuracy']:.2f}% on validation episodes)" if "val_accuracy" in best else ""
            logger.info("%s keeps epoch %d%s.", self.run.folder, best["epoch"], score)

    def _open_folder(self) -> Checkpoint | None:
        self.resources.enter_context(self.run.writing())
        self.add_files()
        self.loggers = self.resources.enter_context(open_loggers(self.run, self.logger_config))
        if not self.run.resume_path.exists():
            return None
        checkpoint = Checkpoint.load(self.run.resume_path)
        logger.info("Resuming %s after epoch %d.", self.run.folder, len(checkpoint.history) - 1)
        return checkpoint

    def _best_row(self) -> Numbers:
        """The first with the highest validation accuracy, or the latest while there is none."""
        validated = [row for row in self.module.history if "val_accuracy" in row]
        return max(validated, key=lambda row: row["val_accuracy"], default=self.module.history[-1])

    def _publish(self, new_rows: list[Numbers]) -> None:
        latest = self.module.history[-1]
        if latest is self._best_row():
            self.run.save_weights(self.module.method.state_dict(), int(latest["epoch"]), latest.get("val_accuracy"))
        write_metrics(self.run.metrics_path, self.module.history)
        for each in self.loggers:
            for row in new_rows:
                each.log_metrics(row, int(row["epoch"]))
            each.save()
