"""Fit the constants that ship with each preset, on the training and validation classes of a frame store.

python -m benchmarks.fit_presets STORE [PRESET...] [--also STORE...]

The head's constants come from the training classes. Its form is chosen on the validation classes, together with the
test splits of the `--also` stores. What is usual for names and scores is measured on both kinds of class.
"""

import argparse
import itertools
import math
import statistics
from pathlib import Path

import torch

from cpde_core import evaluate_episodes, split_views
from cpde_core.fewshot.calibration import CalibrationPriors, likeliest_factor, scale_factor
from cpde_core.fewshot.episodes import sample_episodes
from cpde_core.fewshot.names import NamePriors
from cpde_core.fewshot.support_set import SupportSet
from cpde_core.fewshot.views import Weighting
from cpde_video.backbones.presets import PRESETS
from cpde_video.data.store import FrameStore
from cpde_video.experiments.stored_features import stored_features
from cpde_video.features.class_names import text_features
from cpde_video.features.constants import Constants
from cpde_video.features.factory import load_model
from cpde_video.features.heads.recipe import Recipe
from cpde_video.features.heads.statistics import WHITENED_DIRECTIONS, StatisticsHead

CLIPS_PER_CLASS = 11
MOVED_WEIGHT, RISE_WEIGHT, NAME_WEIGHT = 0.6, 0.15, 1.0
# A direction with this many times the mean variance within classes is shrunk by √2.
SOFTNESSES = (math.inf, 20, 5)
DYNAMICS_WEIGHTS = (3, 1.5)
# A form must gain so many points over a simpler one.
LEAST_GAIN = 0.3
WAY, EPISODES = 5, 300


def labelled_features(model, store, split, most=None):
    clips = store.clips(split)
    classes = [[clip for clip in clips if clip.label == label] for label in sorted({clip.label for clip in clips})]
    if most:
        classes = [
            [own[number * len(own) // most] for number in range(most)] if len(own) > most else own for own in classes
        ]
    chosen = list(itertools.chain.from_iterable(classes))
    return torch.stack(list(stored_features(model, store, chosen))), [clip.label for clip in chosen]


def variation(values):
    """The usual length of a clip's values less their mean over time."""
    return (values - values.mean(1, keepdim=True)).square().sum((1, 2)).mean().sqrt()


def fit_head(layout, features, labels, softness, dynamics_weight):
    views = Recipe().views | {"dynamics": Weighting(weight=dynamics_weight, gain=1)}
    if layout.rise:
        views["rise"] = Weighting(weight=RISE_WEIGHT, gain=1)
    head = StatisticsHead(layout, features.shape[1], Recipe(views=views, unit_frames=False)).eval()
    pooled, moved, _, _ = layout.split(features)
    head.centre, head.scale = pooled.mean((0, 1)), 1 / (pooled.std((0, 1)) + 0.1 * pooled.std((0, 1)).median())
    if softness < math.inf:
        means = head.frame_vectors(pooled).mean(1)
        scatters = [means[[label == name for label in labels]].T.cov() for name in set(labels)]
        variances, directions = torch.linalg.eigh(torch.stack(scatters).mean(0))
        kept_share = (1 + variances.clamp_min(0) / variances.mean() / softness).rsqrt()
        strongest = (directions * (1 - kept_share).sqrt()).T[-WHITENED_DIRECTIONS:]
        head.nuisance[: len(strongest)] = strongest.half()
    head.scale /= variation(head.frame_vectors(pooled))
    if layout.moved:
        head.moved_scale = MOVED_WEIGHT / moved.std((0, 1)) / variation(moved / moved.std((0, 1)))
    return head


def accuracy(head, sets):
    return statistics.mean(
        evaluate_episodes(
            head(features), labels, shot=shot, episodes=2000, classifier="ridge", views=head.views
        ).accuracy
        for features, labels in sets
        for shot in (1, 5)
    )


def choose_head(layout, training, sets):
    best, best_accuracy = None, 0
    for softness, dynamics_weight in itertools.product(SOFTNESSES, DYNAMICS_WEIGHTS):
        head = fit_head(layout, *training, softness, dynamics_weight)
        found = accuracy(head, sets)
        print(f"  softness {softness}, dynamics {dynamics_weight}: {found:.2f}", flush=True)
        if found > best_accuracy + LEAST_GAIN:
            best, best_accuracy = head, found
    return best


def fit_names(head, backbone, sets, text_centre):
    true, false = [], []
    for features, labels in sets:
        classes = sorted(set(labels))
        is_own = torch.tensor([[label == name for name in classes] for label in labels])
        vectors = head.name_vectors(text_features(backbone, classes) - text_centre)
        fits = split_views(head(features), head.views)["appearance"] @ vectors.T
        true.append((fits * is_own).sum(0) / is_own.sum(0))
        false.append(fits[~is_own])
    true, false = torch.cat(true), torch.cat(false)
    spread = float((false.square().mean() / 2).sqrt())
    return NamePriors(
        true_mean=float(true.mean()), true_spread=float(true.std()), false_spread=spread, weight=NAME_WEIGHT
    )


def episodes(head, sets, shot, classifier):
    """Each episode's support set, with one query of each class."""
    for features, labels in sets:
        embeddings, targets = head(features), torch.arange(WAY).repeat_interleave(shot)
        [batch] = sample_episodes(labels, WAY, shot, 1, EPISODES // shot, seed=0)
        for support, query in zip(batch.support, batch.query, strict=True):
            yield SupportSet(embeddings[support], targets, head.views, None, classifier), embeddings[query]


def fit_calibration(head, sets):
    def logit_scale(shot, classifier):
        start = CalibrationPriors().logit_scales[classifier][0]
        logits = [
            start * scale_factor(taught) * taught.scores(queries).total
            for taught, queries in episodes(head, sets, shot, classifier)
        ]
        return start * likeliest_factor(torch.cat(logits), torch.arange(WAY).repeat(len(logits)))

    scales = {name: (logit_scale(1, name), logit_scale(5, name)) for name in CalibrationPriors().logit_scales}
    matches = torch.cat(
        [
            (taught.scores(queries).total.amax(1) - taught.separation.between) / taught.separation.room
            for taught, queries in episodes(head, sets, 1, "prototype")
        ]
    )
    return CalibrationPriors(
        logit_scales={name: (one, math.log(five / one, 5)) for name, (one, five) in scales.items()},
        match=float(matches.mean()),
        match_spread=float(matches.std()),
    )


def fit_preset(preset, store, others):
    model = load_model(preset.name, pooling="mean", crop="motion", frames=store.header.frames)
    backbone = model.encoder.backbone
    training, validation = (
        labelled_features(model, store, "train", CLIPS_PER_CLASS),
        labelled_features(model, store, "val"),
    )
    head = choose_head(
        backbone.layout, training, [validation, *(labelled_features(model, each, "test") for each in others)]
    )
    sets, names, text_centre = [training, validation], None, None
    if backbone.reads_text:
        text_centre = text_features(backbone, sorted(set(training[1]))).mean(0)
        names = fit_names(head, backbone, sets, text_centre)
    recipe = head.recipe.model_copy(update={"names": names, "calibration": fit_calibration(head, sets)})
    state = {name: value for name, value in head.state_dict().items() if value.any()}
    if "nuisance" in state:
        state["nuisance"] = state["nuisance"].half()
    Constants(recipe, state, text_centre).save(preset)
    print(recipe.model_dump_json(include={"names", "calibration"}))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("presets", nargs="*", default=list(PRESETS))
    parser.add_argument("--also", nargs="+", type=Path, default=[], metavar="STORE")
    options = parser.parse_args()
    for name in options.presets:
        print(name)
        fit_preset(PRESETS[name], FrameStore.open(options.store), list(map(FrameStore.open, options.also)))


if __name__ == "__main__":
    main()
