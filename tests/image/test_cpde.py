import itertools
import json

import pytest
import torch

from cpde_cli.config import config_arguments
from cpde_image.cpde.split_loss import SplitHead, SplitSettings, distant_permutations
from cpde_image.experiments.train import TrainImageConfig
from cpde_image.model import build_method
from tests.helpers import cpde


def method_for(*overrides):
    values = config_arguments("train_image", [*overrides, "data.root=r", "out=o"], None)
    return build_method(TrainImageConfig.parse(values), classes=2)


def scenes(count):
    """Noise in which red grows downwards and green to the right."""
    ramp = torch.linspace(-2, 2, 32)
    return 0.5 * torch.randn(count, 3, 32, 32) + torch.stack(
        [ramp[:, None].expand(32, 32), ramp.expand(32, 32), torch.zeros(32, 32)]
    )


@pytest.mark.parametrize(("tiles", "count", "distance"), [(4, 4, 4), (4, 24, 2), (9, 9, 8), (9, 35, 7)])
def test_permutations_are_far_apart(tiles, count, distance):
    permutations = distant_permutations(tiles, count)
    assert (permutations.sort(1).values == torch.arange(tiles)).all()
    assert min(int((a != b).sum()) for a, b in itertools.combinations(permutations, 2)) >= distance


def test_tiles_come_row_by_row():
    images = torch.randn(2, 3, 9, 12)
    tiles = SplitHead(4, SplitSettings(weight=1, rows=2, columns=3, permutations=5)).tiles(images)
    assert tiles.shape == (12, 3, 4, 4) and torch.equal(tiles[6 + 5], images[1, :, 4:8, 8:12])


def test_the_split_and_rotation_heads_learn_their_tasks():
    torch.manual_seed(0)
    method = method_for("experiment=cub_cpde", "network.name=resnet10", "network.channels=[8,8,16,16]")
    optimizer = torch.optim.Adam(method.parameters(), 0.02)
    history = []
    for _ in range(60):
        _, terms = method(scenes(24), torch.zeros(24).long())
        optimizer.zero_grad()
        (terms["split"] + terms["rotation"]).backward()
        optimizer.step()
        history.append((terms["split"].item(), terms["rotation"].item()))
    assert history[0][0] > 2.5 and history[0][1] > 1
    assert max(history[-1]) < 0.2


def test_tiles_go_through_in_one_batch_and_leave_the_running_statistics_alone():
    method = method_for("experiment=cub_split", "method.rotation.weight=0", "network.channels=[8,8,16,16]")
    seen = []
    method.backbone.register_forward_hook(
        lambda backbone, inputs, _: seen.append((len(inputs[0]), backbone.bn1.running_mean.clone()))
    )
    method(scenes(6), torch.zeros(6).long())
    assert [count for count, _ in seen] == [6, 24] and torch.equal(seen[0][1], seen[1][1])


@pytest.mark.parametrize(("name", "convolutions"), [("resnet10", 9), ("resnet12", 12), ("resnet18", 17)])
def test_backbones_have_their_depth(name, convolutions):
    modules = method_for(f"network.name={name}", "network.channels=[8,8,16,16]").backbone.modules()
    assert sum(isinstance(each, torch.nn.Conv2d) and each.kernel_size != (1, 1) for each in modules) == convolutions


def test_evaluation_remembers_the_runs_split_and_offers_top_k(tmp_path, image_run, images):
    (tmp_path / "images").mkdir()
    for folder in filter(lambda path: path.is_dir(), images.iterdir()):
        (tmp_path / "images" / folder.name).symlink_to(folder)
    arguments = f"model={image_run}", f"data.root={tmp_path / 'images'}", f"out={tmp_path}", "queries=3"
    assert cpde("evaluate-image", *arguments, "protocol=cub_100way", "way=5", "top_k=2") == 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["classes"] == ["n0", "n1", "n2", "n3", "n4"]
    assert [row["shot"] for row in results["results"]] == [1, 2, 5] and results["results"][2]["accuracy"] > 80


def test_trainval_trains_on_the_validation_classes_too(tmp_path, image_training):
    assert cpde("train-image", *image_training, "trainval=true", "train.epochs=1", f"out={tmp_path}") == 0
    assert len(json.loads((tmp_path / "run.json").read_text())["classes"]) == 8
    assert "val_accuracy" not in (tmp_path / "metrics.csv").read_text()


@pytest.mark.skipif(torch.cuda.is_available(), reason="concerns CPUs")
def test_tiny_tiles_never_meet_the_cpus_faulty_bfloat16_gradients(tmp_path, image_training, image_run):
    assert cpde("train-image", *image_training, "train.precision=mixed", f"out={tmp_path}") == 0
    assert (tmp_path / "steps.csv").read_text() == (image_run / "steps.csv").read_text()
