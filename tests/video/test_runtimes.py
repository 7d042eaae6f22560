"""What runs a network: int8 in ONNX Runtime, its cached graphs, and batches on a GPU."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from cpde_core import CpdeError
from cpde_core.io.cache import cache_entries
from cpde_core.training.hardware import choose_device
from cpde_video.backbones.presets import PRESETS
from cpde_video.backbones.registry import find_backbone
from cpde_video.features.encoder import FrameEncoder
from cpde_video.features.runtimes.graph import trace
from cpde_video.features.runtimes.int8 import Int8Linear
from cpde_video.features.runtimes.prepared import prepared
from cpde_video.features.runtimes.with_onnx import open_session
from cpde_video.features.runtimes.with_torch import TorchRuntime


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CPDE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@torch.no_grad()
def test_each_row_is_quantised_on_its_own_scale():
    torch.manual_seed(0)
    linear, rows = nn.Linear(64, 32), torch.randn(6, 64)
    linear.weight[0] = 0.1
    rows = torch.stack([1000 * rows[0], rows[1], rows[2].abs() + 5, -rows[3].abs(), torch.ones(64), torch.zeros(64)])
    session = open_session(trace(Int8Linear(linear), rows, input_names=["rows"]).SerializeToString(), 1)
    outputs, expected = torch.tensor(session.run(None, {"rows": rows.numpy()})[0]), linear(rows)
    assert ((outputs - expected).norm(dim=1) < 0.02 * expected.norm(dim=1)).all()


def test_no_two_products_can_overflow_sixteen_bits():
    assert 2 * 255 * Int8Linear(nn.Linear(64, 32)).integers.int().abs().max() < 2**15


def test_a_measured_preset_runs_in_int8_whatever_its_neighbours(make_transformer, monkeypatch, own_cache):
    backbone = find_backbone(str(make_transformer("xclip")))
    assert FrameEncoder(backbone, 4, "cpu").precision == "float32"
    monkeypatch.setitem(PRESETS, "xclip", replace(PRESETS["xclip"], sha256=backbone.weights.sha256))
    encoder, exact = FrameEncoder(backbone, 4, "cpu"), FrameEncoder(backbone, 4, "cpu", "float32")
    clips = torch.randint(256, (3, 4, 3, 64, 64), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    features = encoder(clips)
    assert encoder.precision == "int8" and encoder.cache_key != exact.cache_key
    assert F.cosine_similarity(features, exact(clips), dim=2).min() > 0.995
    assert encoder.network(clips).requires_grad
    monkeypatch.setattr(backbone, "load", None)
    assert torch.equal(FrameEncoder(backbone, 4, "cpu")(clips[1:2]), features[1:2])


def test_a_graph_is_prepared_once_and_again_if_damaged(own_cache):
    calls = []

    def graph(_=None):
        return prepared("model", "key", lambda: calls.append(1) or b"the weights")

    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(graph, range(4))) == [b"the weights"] * 4
    assert len(calls) == 1
    [entry] = cache_entries()
    entry.write_bytes(entry.read_bytes().replace(b"the weights", b"the wrights"))
    assert graph() == graph() == b"the weights" and len(calls) == 2
    entry.write_bytes(b"no database" * 100)
    assert graph() == graph() == b"the weights" and len(calls) == 3


def test_an_unusable_cache_only_costs_time(own_cache):
    own_cache.write_text("a file, where the folder should be")
    assert prepared("model", "key", lambda: b"the weights") == b"the weights"


def test_telemetry_is_off_before_onnx_runtime_is_imported():
    script = """
import os, sys
sys.addaudithook(lambda event, about: event == "import" and about[0] == "onnxruntime" and print(os.getenv(name)))
name = "ORT_DISABLE_TELEMETRY"
import cpde_video.export.onnx_file, cpde_video.features.runtimes.with_onnx as runtime
runtime._without_telemetry()
"""
    environment = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split() == ["1"]


def test_batches_are_halved_until_they_fit(monkeypatch):
    monkeypatch.setattr("cpde_video.features.runtimes.with_torch.batch_size", lambda device: 16)
    sizes, room = [], 5

    def network(batch):
        sizes.append(len(batch))
        if len(batch) > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return 2 * batch

    runtime, clips = TorchRuntime(lambda: network, torch.device("cpu")), torch.arange(16)
    assert torch.equal(runtime(clips), 2 * clips) and torch.equal(runtime(clips[:6]), 2 * clips[:6])
    assert sizes == [16, 8, 4, 4, 4, 4, 4, 2]
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        runtime(clips)


def test_apples_gpu_serves_recognition_but_neither_training_nor_int8(monkeypatch, backbone):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    weights = find_backbone(str(backbone))
    assert FrameEncoder(weights, 4).device.type == "mps"
    assert choose_device().type == FrameEncoder(weights, 4, precision="int8").device.type == "cpu"
    with pytest.raises(CpdeError, match="CPU only"):
        FrameEncoder(weights, 4, "mps", "int8")
