"""Real clips against the same clips played backwards, at 5-shot. No clip is both an example and a query."""

import random

import torch

from cpde_video import read_frames

ACTIONS = {"val": ("pick", "jump"), "test": ("sit", "stand")}
TRIALS = 200


def measure(data):
    count = data.store.header.frames
    yield "action", "examples", "right", 'right, with "none" counted wrong'
    for action in ACTIONS[data.split]:
        rows = data.rows_of[action]
        reversed_clips = data.features_of(rows, lambda row: read_frames(data.path(data.clips[row]), count)[::-1])
        both = {
            "forwards": {row: data.features[row] for row in rows},
            "backwards": dict(zip(rows, reversed_clips, strict=True)),
        }
        for title, offset in (("the same clips in both classes", 0), ("other clips in each class", 5)):
            chance, outcomes = random.Random(0), []
            for _ in range(TRIALS):
                order = data.shuffled(action, chance)
                taught = {"forwards": order[:5], "backwards": order[offset : offset + 5]}
                recognizer = data.teach({name: [both[name][row] for row in taught[name]] for name in both})
                for name, features in both.items():
                    predictions = recognizer.classify(data.model.embed(features[row] for row in order[10:]))
                    outcomes += [(next(iter(each.scores)) == name, each.label == name) for each in predictions]
            yield action, title, *(f"{share:.1%}" for share in torch.tensor(outcomes).float().mean(0))
