"""How much of CORL's gain is only that it pools by peaks: each run's embedding, beside its plain feature map.

python -m benchmarks.accuracy.pooling IMAGES RUN...
"""

import argparse
from pathlib import Path

import torch

from cpde_core import evaluate_episodes
from cpde_core.reports.tables import text_table
from cpde_core.training.runs import Run
from cpde_image.data.catalogue import ImageDataSettings
from cpde_image.experiments.evaluate import all_inputs, examples_for, split_entries
from cpde_image.model import load_method


@torch.no_grad()
def accuracies(run, images):
    """At one shot, on the validation classes."""
    device, source = torch.device("cpu"), ImageDataSettings(root=images, splits=None, standard=None, seed=0)
    method, examples = load_method(run, device).eval(), examples_for(run, split_entries(run, source, "val"))
    maps = torch.cat([method.backbone(batch).flatten(2) for batch in all_inputs(examples, device)])
    for embeddings in (method.embed_all(all_inputs(examples, device)), maps.mean(2), maps.amax(2)):
        yield evaluate_episodes(embeddings, examples.labels, queries=15, episodes=2000, classifier="logistic").accuracy


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", type=Path)
    parser.add_argument("runs", nargs="+", type=Path)
    options = parser.parse_args()
    rows = [
        [str(folder), *(f"{each:.1f}" for each in accuracies(Run.open(folder, "image"), options.images))]
        for folder in options.runs
    ]
    print(text_table(["run", "its embedding", "the map's mean", "the map's peaks"], rows))


if __name__ == "__main__":
    main()
