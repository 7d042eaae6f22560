"""How the processes of a run find one another, and what Slurm may ask of them."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from lightning.pytorch.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from cpde_core.errors import CpdeError
from cpde_core.training.settings import Hardware


def cluster_environment(hardware: Hardware) -> ClusterEnvironment | None:
    """None leaves the choice to Lightning.

    Lightning would take every task that a Slurm job reserves for a process that has been started. Only the variables
    of a job step, which `srun` sets and `sbatch` does not, say whether it has.
    """
    if "SLURM_NTASKS" not in os.environ or TorchElasticEnvironment.detect():
        return None
    started = os.environ.get("SLURM_STEP_TASKS_PER_NODE", "1") if SLURMEnvironment.detect() else "1"
    srun = f"srun --nodes={hardware.nodes} --ntasks-per-node={hardware.devices}"
    if started == "1":
        if hardware.nodes > 1 and "NODE_RANK" not in os.environ:
            raise CpdeError(f"hardware.nodes={hardware.nodes} needs a task for each device. Start it with `{srun}`.")
        return LightningEnvironment()
    if started != (f"{hardware.devices}(x{hardware.nodes})" if hardware.nodes > 1 else str(hardware.devices)):
        raise CpdeError(
            f"Slurm started these tasks per node: {started}. Set hardware.devices and hardware.nodes to match, "
            f"or use `{srun}`."
        )
    # Lightning insists on it, and `--ntasks` alone does not set it.
    os.environ["SLURM_NTASKS_PER_NODE"] = str(hardware.devices)
    # Lightning's own requeueing would write a pickled checkpoint.
    return SLURMEnvironment(auto_requeue=False)


@contextmanager
def requeueing_on_signal() -> Iterator[None]:
    """In a Slurm job, SIGUSR1 puts the job back in the queue. Its command then resumes like any other."""
    if "SLURM_JOB_ID" not in os.environ:
        yield
        return
    previous = signal.signal(signal.SIGUSR1, _requeue)
    try:
        yield
    finally:
        signal.signal(signal.SIGUSR1, previous)


def _requeue(*_: object) -> None:
    if os.environ.get("SLURM_PROCID", "0") == "0":
        in_array = "SLURM_ARRAY_JOB_ID" in os.environ
        job = "{SLURM_ARRAY_JOB_ID}_{SLURM_ARRAY_TASK_ID}" if in_array else "{SLURM_JOB_ID}"
        subprocess.run(["scontrol", "requeue", job.format_map(os.environ)], check=False)
