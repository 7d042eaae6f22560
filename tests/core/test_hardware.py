"""GPUs, clusters and other systems, as far as a CPU can stand in for them."""

import os
import signal
import subprocess

import pytest
import torch
from lightning.pytorch import Trainer
from lightning.pytorch.plugins import MixedPrecision
from lightning.pytorch.plugins.environments import LightningEnvironment

from cpde_core import CpdeError
from cpde_core.memory import reporting_out_of_memory
from cpde_core.training import loop
from cpde_core.training.checkpoint import Checkpoint
from cpde_core.training.cluster import cluster_environment
from cpde_core.training.hardware import choose_device
from cpde_core.training.module import MethodModule
from cpde_core.training.settings import Hardware
from cpde_image.cpde.method import CpdeMethod
from tests.helpers import cpde
from tests.run_helpers import break_after_epoch, metrics, same_run


@pytest.fixture
def gpus(monkeypatch):
    def install(builds, *capabilities):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
        monkeypatch.setattr(torch.cuda, "get_arch_list", builds.split)
        monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
        monkeypatch.setattr(torch.cuda, "get_device_name", "GPU {}".format)

    return install


@pytest.mark.parametrize(
    ("builds", "capability", "device"),
    [
        ("sm_75 sm_80 sm_120 compute_120", (6, 1), "cpu"),
        ("sm_75 sm_80 sm_120 compute_120", (7, 0), "cpu"),
        ("sm_75 sm_86", (8, 9), "cuda"),
        ("sm_80 sm_90a", (12, 0), "cpu"),
        ("sm_80 compute_90", (12, 0), "cuda"),
        ("sm_100", (10, 3), "cuda"),
        ("gfx90a gfx1100", (11, 0), "cuda"),
    ],
)
def test_auto_takes_only_a_gpu_that_torch_has_kernels_for(gpus, builds, capability, device):
    gpus(builds, capability)
    assert choose_device("auto").type == device


def test_asking_for_gpus_that_cannot_serve_names_the_cause(gpus):
    gpus("sm_80", (8, 6), (6, 1))
    for count, message in ((2, "no kernels for the GPU 1"), (3, "PyTorch sees 2")):
        with pytest.raises(CpdeError, match=message):
            choose_device("cuda", count)


def fail(error):
    raise error


@pytest.mark.parametrize(
    ("allocate", "place"),
    [
        (lambda: torch.empty(2**60, dtype=torch.uint8), "computer"),
        (lambda: bytearray(2**60), "computer"),
        (lambda: fail(torch.OutOfMemoryError()), "GPU"),
        (lambda: fail(RuntimeError("CUDA error: out of memory")), "GPU"),
        (lambda: fail(RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling")), "GPU"),
    ],
)
def test_every_allocators_failure_gets_the_remedy(allocate, place):
    with pytest.raises(CpdeError, match=f"The {place} ran out of memory. Less"), reporting_out_of_memory("Less"):
        allocate()


def test_full_shared_memory_has_a_remedy_of_its_own():
    with pytest.raises(CpdeError, match="shm-size"), reporting_out_of_memory("Less"):
        raise RuntimeError("unable to allocate shared memory(shm) for file </torch_1>: No space left on device (28)")


def test_other_errors_are_not_called_out_of_memory():
    with pytest.raises(RuntimeError, match="must match"), reporting_out_of_memory("Less"):
        torch.ones(2) + torch.ones(3)


def test_training_evaluation_and_analysis_report_a_full_memory(
    tmp_path, capsys, monkeypatch, images, image_training, image_run
):
    monkeypatch.setattr(CpdeMethod, "embed", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    evaluation = f"model={image_run}", f"data.root={images}", "queries=2"
    for remedy, *words in (
        ("Lower train.batch_size", "train-image", *image_training, f"out={tmp_path}"),
        ("device=cpu", "evaluate-image", *evaluation, f"out={tmp_path}"),
        ("ran out of memory", "analyze", image_run, "-o", tmp_path / "page.html"),
    ):
        assert cpde(*words) == 1
        assert remedy in capsys.readouterr().err


@pytest.mark.parametrize("optimizer", ["sgd", "adamw"])
def test_float16_survives_skipped_first_steps_and_resumes_exactly(tmp_path, monkeypatch, video_training, optimizer):
    def trainer_with_scaler(precision, plugins, **options):
        scaler = torch.amp.GradScaler("cpu", init_scale=2.0**20)
        return Trainer(plugins=MixedPrecision("16-mixed", "cpu", scaler), **options)

    monkeypatch.setattr(loop, "Trainer", trainer_with_scaler)
    # Uninitialised memory is often zero by luck.
    monkeypatch.setattr(torch, "empty_like", lambda tensor, **options: torch.full_like(tensor, torch.nan, **options))
    arguments = (
        "train-video",
        "experiment=kinetics_modern",
        *video_training[1:],
        "train.epochs=4",
        f"train.optimizer={optimizer}",
    )
    assert cpde(*arguments, f"out={tmp_path / 'whole'}") == 0
    assert float(metrics(tmp_path / "whole")[-1]["loss"]) < 0.99 * float(metrics(tmp_path / "whole")[1]["loss"])
    with break_after_epoch(2):
        assert cpde(*arguments, f"out={tmp_path / 'broken'}") == 1
    assert Checkpoint.load(tmp_path / "broken/resume.safetensors").loss_scaler["scale"] < 2**20
    assert cpde(*arguments, f"out={tmp_path / 'broken'}") == 0
    assert same_run(tmp_path / "whole", tmp_path / "broken")


@pytest.fixture
def slurm(monkeypatch):
    def start(**variables):
        usual = {"JOB_ID": 41, "JOB_NAME": "job", "NTASKS": 1, "PROCID": 0, "LOCALID": 0, "NODEID": 0}
        # A copy, as Lightning and the code under test add variables of their own.
        added = {f"SLURM_{name}": str(value) for name, value in (usual | variables).items()}
        monkeypatch.setattr(os, "environ", dict(os.environ) | added)

    return start


def hardware(devices, nodes):
    return Hardware(device="cpu", devices=devices, nodes=nodes, workers=0, compile=False)


def test_slurms_tasks_are_processes_only_once_srun_has_started_them(slurm):
    slurm(NTASKS=4)
    assert isinstance(cluster_environment(hardware(4, 1)), LightningEnvironment)
    with pytest.raises(CpdeError, match="srun --nodes=2 --ntasks-per-node=2"):
        cluster_environment(hardware(2, 2))
    slurm(NTASKS=4, NNODES=2, STEP_TASKS_PER_NODE="2(x2)", PROCID=3)
    environment = cluster_environment(hardware(2, 2))
    environment.validate_settings(2, 2)
    assert (environment.global_rank(), environment.world_size(), environment.auto_requeue) == (3, 4, False)
    for started, devices, nodes in (("2(x2)", 4, 1), ("3,1", 2, 2), ("4", 1, 1)):
        slurm(NTASKS=4, STEP_TASKS_PER_NODE=started)
        with pytest.raises(CpdeError, match="Slurm started these tasks"):
            cluster_environment(hardware(devices, nodes))


def test_a_requeued_job_does_all_its_epochs_and_loads_no_pickle(
    tmp_path, monkeypatch, slurm, video_training, video_run
):
    slurm(NTASKS=2, ARRAY_JOB_ID=40, ARRAY_TASK_ID=1)
    asked, start_epoch = [], MethodModule.on_train_epoch_start

    def scontrol(words, **_):
        asked.append(words)
        signal.raise_signal(signal.SIGTERM)

    def warn_of_the_time_limit(module):
        start_epoch(module)
        if module.epoch == 1:
            signal.raise_signal(signal.SIGUSR1)

    arguments = "train-video", *video_training, "frozen=true", "train.epochs=3", f"out={tmp_path}"
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", scontrol)
        patch.setattr(MethodModule, "on_train_epoch_start", warn_of_the_time_limit)
        assert cpde(*arguments) == 130
    assert asked == [["scontrol", "requeue", "40_1"]] and not list(tmp_path.glob("*.ckpt"))
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("left by an earlier release")
    assert cpde(*arguments) == 0
    assert same_run(tmp_path, video_run)


def test_files_that_are_open_on_windows_do_not_stop_training(tmp_path, capsys, monkeypatch, video_training, video_run):
    replace = os.replace

    def replace_unless_open(source, target):
        if os.fspath(target).endswith(("metrics.csv", "curves.png")):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_open)
    assert cpde("train-video", *video_training, "frozen=true", "train.epochs=3", f"out={tmp_path}") == 0
    assert (tmp_path / "metrics.new.csv").read_text() == (video_run / "metrics.csv").read_text()
    assert capsys.readouterr().err.count("metrics.new.csv") == 1
