"""Lightning's loggers for a run: TensorBoard, and those that the user adds."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning.pytorch.loggers import Logger, TensorBoardLogger

from cpde_core.errors import CpdeError
from cpde_core.training.runs import Run


@contextmanager
def open_loggers(run: Run, config: Mapping[str, Any]) -> Iterator[list[Logger]]:
    """`config` has one logger's `_target_` and arguments, or several such by name.

    The Trainer is not given them, as it would let them write into the run's folder before that is locked.
    """
    added = [config] if "_target_" in config else config.values()
    loggers = [_instantiate(each) for each in added]
    # A resumed run logs its whole history again, and `purge_step` hides the earlier copy.
    loggers.append(TensorBoardLogger(run.folder.absolute(), "tensorboard", "", default_hp_metric=False, purge_step=0))
    status = "failed"
    try:
        for logger in loggers:
            logger.log_hyperparams(run.header.recipe)
        yield loggers
        status = "success"
    finally:
        for logger in loggers:
            logger.finalize(status)


def _instantiate(config: object) -> Logger:
    try:
        logger = instantiate(config, _convert_="all") if isinstance(config, dict) else None
    except InstantiationException as error:
        raise CpdeError(f"The logger cannot be made. {error}") from error
    if not isinstance(logger, Logger):
        raise CpdeError(f"{config} is not a Lightning logger. Give one as +logger=csv or +logger._target_=CLASS.")
    return logger
