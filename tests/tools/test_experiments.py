"""Each shipped experiment builds, and differs from its neighbour in just what its name says."""

from pathlib import Path

import cpde_configs
import pytest

from cpde_cli.config import config_arguments
from cpde_image.experiments.train import TrainImageConfig
from cpde_image.model import build_method
from cpde_video.experiments.train import TrainVideoConfig

EXPERIMENTS = sorted(path.stem for path in Path(cpde_configs.__file__).with_name("experiment").glob("*.yaml"))
VIDEO_SETS = ("kinetics", "actions41", "ucf101", "hmdb51", "ssv2")
WHOLE_METHODS = ("cpde", "cpde_late", "cpde_printed", "corl", "modern")

# An ablation, by the end of its name: the end of the full method's name, and all that is switched off.
NO_ER = {"head.er.weight": 0}
NO_SPLIT = NO_ER | {"split.weight": 0}
ABLATIONS = {
    "split": ("cpde", NO_ER),
    "aux": ("cpde", NO_SPLIT),
    "cosine": ("cpde", NO_SPLIT | {"rotation.weight": 0, "head.sparseness": 0, "head.absolute": False}),
    "corl_baseline": ("corl", {"components": 0}),
    "corl_no_maps": ("corl", {"maps": 0}),
    "corl_no_attention": ("corl", {"attention": False}),
    "corl_no_cluster": ("corl", {"cluster": 0}),
    "corl_no_sparse": ("corl", {"sparse": 0}),
    "corl_printed": ("corl", {"literal": True, "start_epoch": 0}),
}


def settings_of(name, *overrides):
    pipeline, data = ("video", "store=s") if name.startswith(VIDEO_SETS) else ("image", "data.root=r")
    return config_arguments(f"train_{pipeline}", [f"experiment={name}", data, "out=o", *overrides], None)


def leaves(tree, prefix=""):
    for key, value in tree.items():
        yield from leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_builds_with_the_losses_that_its_name_says(name):
    if name.startswith(VIDEO_SETS):
        config = TrainVideoConfig.parse(settings_of(name))
        assert config.augment.flip != name.startswith("ssv2")
        assert bool(config.head.er.weight) != name.endswith(("cosine", "aux"))
        return
    config = TrainImageConfig.parse(settings_of(name, "image.size=32", "network.channels=[8,8,8,8]"))
    weights = build_method(config, 3).loss_weights(config.train.epochs - 1)
    rows = ["classification", "sparseness", "rotation", "split", "er"]
    corl = {"classification", "composition", "cluster", "sparse"}
    by_ending = {
        "cosine": rows[:1],
        "aux": rows[:3],
        "split": rows[:4],
        "cpde": rows,
        "cpde_late": rows,
        "cpde_printed": rows,
        "corl": corl,
        "corl_printed": corl - {"composition"},
        "baseline": {"classification"},
        "attention": corl,
        "maps": corl - {"sparse"},
        "sparse": corl - {"sparse"},
        "cluster": corl - {"cluster"},
    }
    [ending] = filter(name.endswith, by_ending)
    assert {term for term, weight in weights.items() if weight} == set(by_ending[ending])


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if name.endswith("cpde_printed")])
def test_the_printed_recipes_have_equation_6_with_the_papers_values(name):
    settings = settings_of(name)
    papers = {"weight": 0.1, "top": 5, "enlarge": 1, "reduce": 0.5, "start_epoch": 0, "warmup_epochs": 0}
    assert settings.get("method", settings)["head"]["er"] == papers | {"normalize": False, "literal": True}


@pytest.mark.parametrize("name", ["cub_small_corl", "miniimagenet_corl", "cub_small_cpde_late"])
@pytest.mark.parametrize("epochs", [1, 5])
def test_a_shorter_schedule_still_reaches_the_late_losses(name, epochs):
    config = TrainImageConfig.parse(settings_of(name, "image.size=32", f"train.epochs={epochs}"))
    assert build_method(config, 3).loss_weights(epochs - 1)["er" if "cpde" in name else "composition"] > 0


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if not name.endswith(WHOLE_METHODS)])
def test_an_ablation_switches_off_what_it_names_and_nothing_else(name):
    [ending] = filter(name.endswith, ABLATIONS)
    full_ending, switched_off = ABLATIONS[ending]
    ablated, full = (dict(leaves(settings_of(each))) for each in (name, name.removesuffix(ending) + full_ending))
    changed = {key.removeprefix("method."): value for key, value in ablated.items() if value != full[key]}
    # Without ER, how it would be tuned makes no difference.
    changed = {key: value for key, value in changed.items() if key in NO_ER or not key.startswith("head.er.")}
    if name.startswith(VIDEO_SETS):
        switched_off = {key: value for key, value in switched_off.items() if key.startswith("head.")}
    assert changed == switched_off
