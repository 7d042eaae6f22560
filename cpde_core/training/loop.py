"""Training on one device or many, on Lightning."""

import logging
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Literal

import torch
from lightning.fabric.utilities.warnings import PossibleUserWarning
from lightning.pytorch import Trainer
from lightning.pytorch.strategies import DDPStrategy

from cpde_core.errors import CpdeError
from cpde_core.fewshot.episodes import check_episodes
from cpde_core.memory import reporting_out_of_memory
from cpde_core.training.cluster import cluster_environment, requeueing_on_signal
from cpde_core.training.hardware import choose_device, has_fast_bfloat16
from cpde_core.training.keeper import RunKeeper
from cpde_core.training.method import Examples, Method
from cpde_core.training.module import MethodModule
from cpde_core.training.runs import Run
from cpde_core.training.settings import EpisodeSizes, TrainingConfig, TrainSettings

logger = logging.getLogger(__name__)


def needs_training(run: Run, labels: list[str], validation_labels: list[str] | None, config: TrainingConfig) -> bool:
    """Raise every error that can be known before long work starts. False if the run has finished."""
    settings, hardware = config.train, config.hardware
    run.check_free()
    if run.is_finished:
        logger.info("%s has already finished.", run.folder)
        return False
    if len(set(labels)) < 2:
        raise CpdeError(f"Training needs 2 classes or more, and the train split has {len(set(labels))}.")
    if validation_labels is not None:
        _check_episodes(validation_labels, settings.validation, "Validation", "train.validation")
    if settings.episodic:
        _check_episodes(labels, settings.episodic, "Episodic training", "train.episodic")
    key, parts = (
        ("episodic.per_step", settings.episodic.per_step) if settings.episodic else ("batch_size", settings.batch_size)
    )
    if parts % hardware.processes:
        raise CpdeError(
            f"train.{key}={parts} is shared among all processes, so make it a multiple of {hardware.processes}."
        )
    cluster_environment(hardware)
    choose_device(hardware.device, hardware.devices)
    return True


def train(
    run: Run,
    method: Method,
    training: Examples,
    validation: Examples | None,
    config: TrainingConfig,
    add_files: Callable[[], None] = lambda: None,
) -> None:
    """Train `method` into `run`, going on from where an earlier attempt stopped.

    Without `validation` the last epoch is kept. `add_files` is called once the folder is locked.
    """
    settings, hardware = config.train, config.hardware
    device = choose_device(hardware.device, hardware.devices)
    on_gpu = device.type == "cuda"
    method.train().to(memory_format=torch.channels_last)
    if hardware.compile:
        method.compile()
    useful_workers = training.useful_workers if on_gpu else 0
    workers = useful_workers if hardware.workers is None else hardware.workers
    module = MethodModule(method, training, validation, settings, config.seed, workers)
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with ExitStack() as resources, warnings.catch_warnings(), requeueing_on_signal():
        # Lightning's advice is for those who write the loop, not for those who run it.
        warnings.filterwarnings("ignore", category=PossibleUserWarning)
        warnings.filterwarnings("ignore", category=FutureWarning, module="lightning")
        trainer = Trainer(
            accelerator=device.type,
            devices=hardware.devices,
            num_nodes=hardware.nodes,
            strategy=_strategy(method, hardware.processes),
            plugins=cluster_environment(hardware),
            precision=_precision(settings, device),
            benchmark=on_gpu,
            max_epochs=settings.epochs,
            callbacks=[RunKeeper(run, module, config.logger, add_files, resources)],
            use_distributed_sampler=False,
            # Under Slurm, Lightning unpickles any `hpc_ckpt_*.ckpt` that it finds here.
            default_root_dir=resources.enter_context(TemporaryDirectory()),
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=False,
        )
        size = "the sizes under train.episodic" if settings.episodic else "train.batch_size"
        try:
            with reporting_out_of_memory(f"Lower {size}, with a new `out=`."):
                trainer.fit(module)
        except SystemExit as stop:
            # Lightning turns Ctrl-C and SIGTERM into exits, the latter with the status of success.
            raise KeyboardInterrupt from stop


def _check_episodes(labels: list[str], sizes: EpisodeSizes, purpose: str, key: str) -> None:
    try:
        check_episodes(labels, sizes.way, sizes.shot, sizes.queries)
    except CpdeError as error:
        raise CpdeError(f"{purpose} cannot run. {error} The settings are under {key}.") from error


def _strategy(method: Method, processes: int) -> DDPStrategy | str:
    if processes == 1:
        return "auto"
    return DDPStrategy(gradient_as_bucket_view=True, find_unused_parameters=method.has_idle_parameters)


def _precision(settings: TrainSettings, device: torch.device) -> Literal["32-true", "16-mixed", "bf16-mixed"]:
    if settings.precision == "float32" or (settings.precision == "gpu_mixed" and device.type == "cpu"):
        return "32-true"
    if has_fast_bfloat16(device):
        return "bf16-mixed"
    return "16-mixed" if device.type == "cuda" else "32-true"
