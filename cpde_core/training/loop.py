"""Training on one device or many, on Lightning."""

import logging
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Literal

import torch
from lightning.fabric.utilities.warnings import PossibleUserWarning
from lightning.pytorch import Trainer
from lightning.pytorch.strategies import DDPStrategy

from cpde_core.errors import CpdeError
from cpde_core.fewshot.episodes import check_episodes
from cpde_core.training.hardware import choose_device, has_fast_bfloat16
from cpde_core.training.keeper import RunKeeper
from cpde_core.training.method import Examples, Method
from cpde_core.training.module import MethodModule
from cpde_core.training.runs import Run
from cpde_core.training.settings import TrainingConfig, TrainSettings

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
        protocol = settings.validation
        try:
            check_episodes(validation_labels, protocol.way, protocol.shot, protocol.queries)
        except CpdeError as error:
            raise CpdeError(f"Validation cannot run. {error} The settings are under train.validation.") from error
    if settings.batch_size % (hardware.devices * hardware.nodes):
        raise CpdeError(
            f"train.batch_size={settings.batch_size} is shared among all processes, "
            f"so make it a multiple of {hardware.devices * hardware.nodes}."
        )
    if choose_device(hardware.device).type == "cuda" and hardware.devices > torch.cuda.device_count():
        raise CpdeError(f"hardware.devices={hardware.devices}, but there are {torch.cuda.device_count()} GPUs.")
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

    Without `validation` the last epoch is kept. `add_files` may add files once the folder is locked.
    """
    settings, hardware, seed = config.train, config.hardware, config.seed
    device = choose_device(hardware.device)
    on_gpu = device.type == "cuda"
    method.train().to(memory_format=torch.channels_last)
    if hardware.compile:
        method.compile()
    workers = hardware.workers if hardware.workers is not None else training.useful_workers * on_gpu
    module = MethodModule(method, training, validation, settings, seed, workers)
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with ExitStack() as resources, warnings.catch_warnings():
        # Lightning's advice is for those who write the loop, not for those who run it.
        warnings.filterwarnings("ignore", category=PossibleUserWarning)
        warnings.filterwarnings("ignore", category=FutureWarning, module="lightning")
        parallel = hardware.devices * hardware.nodes > 1
        trainer = Trainer(
            accelerator=device.type,
            devices=hardware.devices,
            num_nodes=hardware.nodes,
            strategy=DDPStrategy(gradient_as_bucket_view=True) if parallel else "auto",
            precision=_precision(settings, device),
            benchmark=on_gpu,
            max_epochs=settings.epochs,
            callbacks=[RunKeeper(run, module, resources, add_files)],
            use_distributed_sampler=False,
            default_root_dir=run.folder,
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=False,
        )
        try:
            trainer.fit(module)
        except torch.OutOfMemoryError as error:
            raise CpdeError("The GPU ran out of memory. Lower train.batch_size, with a new `out=`.") from error
        except SystemExit as stop:
            # Lightning turns Ctrl-C and SIGTERM into exits, the latter with the status of success.
            raise KeyboardInterrupt from stop


def _precision(settings: TrainSettings, device: torch.device) -> Literal["32-true", "16-mixed", "bf16-mixed"]:
    if settings.precision == "float32" or (settings.precision == "gpu_mixed" and device.type == "cpu"):
        return "32-true"
    if has_fast_bfloat16(device):
        return "bf16-mixed"
    return "16-mixed" if device.type == "cuda" else "32-true"
