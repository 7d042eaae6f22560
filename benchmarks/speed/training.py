"""Timing the epochs of a real training run."""

import statistics
from itertools import pairwise

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from cpde_cli.config import config_arguments


def epoch_seconds(config_name, schema, train, overrides, epochs):
    """The usual time of an epoch after the first, saving the run included, from TensorBoard's clock."""
    settings = [*overrides, f"train.epochs={epochs + 1}", f"train.validation.every={epochs + 1}"]
    run = train(schema.parse(config_arguments(config_name, settings, None)))
    events = EventAccumulator(str(run.folder / "tensorboard")).Reload().Scalars("loss")
    # The last epoch also validates.
    return statistics.median(after.wall_time - before.wall_time for before, after in pairwise(events[:-1]))
