"""Reading, comparing and breaking training runs."""

import csv
from unittest import mock

import torch
from safetensors.torch import load_file

from cpde_core.training.checkpoint import Checkpoint


def metrics(run):
    with (run / "metrics.csv").open() as file:
        return list(csv.DictReader(file))


def same_run(first, second):
    ours, theirs = (load_file(run / "weights.safetensors") for run in (first, second))
    same_logs = all((first / name).read_text() == (second / name).read_text() for name in ("metrics.csv", "steps.csv"))
    return same_logs and all(torch.equal(ours[name], theirs[name]) for name in ours)


def break_after_epoch(epoch):
    save = Checkpoint.save

    def save_and_break(checkpoint, path):
        save(checkpoint, path)
        if len(checkpoint.history) - 1 == epoch:
            raise OSError("the power failed")

    return mock.patch.object(Checkpoint, "save", save_and_break)
