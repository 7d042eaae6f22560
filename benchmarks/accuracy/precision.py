"""What a precision costs against float32, and whether examples in one may meet queries in the other.

python -m benchmarks.accuracy.precision STORE... [--split test] [--model xclip] [--precision int8]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from cpde_core.fewshot.episodes import sample_episodes
from cpde_core.fewshot.scoring import Scorer
from cpde_core.reports.tables import text_table
from cpde_video.data.store import FrameStore
from cpde_video.experiments.stored_features import stored_features
from cpde_video.features.factory import load_model
from cpde_video.recognition.defaults import DEFAULT_MODEL

WAY, SHOTS, EPISODES = 5, (1, 5), 20_000


def accuracy(scorer, classifier, labels, shot, support_offset, query_offset):
    """On the same episodes each time. The offsets say which half of the scorer's rows to take."""
    one_hot, hits = torch.eye(WAY).repeat_interleave(shot, 0), []
    for drawn in sample_episodes(labels, WAY, shot, 1, EPISODES, seed=0):
        episodes = replace(drawn, support=drawn.support + support_offset, query=drawn.query + query_offset)
        hits.append(scorer.scores(episodes, one_hot, classifier).total.argmax(2) == torch.arange(WAY))
    return 100 * float(torch.cat(hits).float().mean())


def compare(folder, options):
    store = FrameStore.open(folder)
    clips, frames = store.clips(options.split), store.header.frames
    models = [load_model(options.model, precision=each, frames=frames) for each in ("float32", options.precision)]
    embeddings = torch.cat([model.embed(stored_features(model, store, clips)) for model in models])
    scorer, count = Scorer(embeddings, models[0].head.views, None, len(embeddings) ** 2), len(clips)
    for shot in SHOTS:
        exact, *others = (
            accuracy(scorer, models[0].classifier, [clip.label for clip in clips], shot, *offsets)
            for offsets in ((0, 0), (count, count), (0, count), (count, 0))
        )
        yield folder.name, shot, f"{exact:.2f}", *(f"{other - exact:+.2f}" for other in others)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stores", nargs="+", type=Path)
    parser.add_argument("--split", default="val", choices=["val", "test"])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--precision", default="int8", choices=["int8", "bfloat16"])
    options = parser.parse_args()
    header = "store", "shot", "float32", options.precision, "only its queries", "only its examples"
    print(text_table(header, [row for folder in options.stores for row in compare(folder, options)]))


if __name__ == "__main__":
    main()
