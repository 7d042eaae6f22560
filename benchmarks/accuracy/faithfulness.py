"""Hiding a heatmap's hottest 20%, against the same shape moved to a random place and frame.

The map is partly made by grey occlusion, so it is scored by another perturbation: blurring.
"""

import random

import torch
import torch.nn.functional as F

CLIPS, RANDOM_MASKS = 20, 2


def score(recognizer, frames, label):
    embedding = recognizer.model.embed(recognizer.model.encoder(frames[None]))
    return float(recognizer.clip_classifier.support_set.scores(embedding).total[0, recognizer.classes.index(label)])


def measure(data):
    chance = random.Random(0)
    orders = {label: data.shuffled(label, chance) for label in data.classes}
    recognizer = data.teach({label: [data.features[row] for row in rows[:5]] for label, rows in orders.items()})
    drops = []
    for row in chance.sample([row for rows in orders.values() for row in rows[5:]], CLIPS):
        why = recognizer.explain(data.path(data.clips[row]))
        frames = torch.stack([torch.tensor(frame) for frame in why.frames]).permute(0, 3, 1, 2).float()
        blurred = F.interpolate(F.adaptive_avg_pool2d(frames, 7), frames.shape[2:], mode="bilinear")
        heat = F.interpolate(why.heat[:, None], frames.shape[2:], mode="bilinear")
        hottest = heat > heat.flatten().quantile(0.8)
        shifts = ([chance.randrange(hottest.shape[axis]) for axis in (0, 2, 3)] for _ in range(RANDOM_MASKS))
        masks = [hottest, *(hottest.roll(shift, (0, 2, 3)) for shift in shifts)]
        drops.append([why.score - score(recognizer, blurred.where(mask, frames), why.winner) for mask in masks])
    hot, *others = torch.tensor(drops).mean(0)
    anywhere = sum(others) / len(others)
    yield "clips", "drop, hottest", "drop, random", "ratio"
    yield CLIPS, f"{hot:.3f}", f"{anywhere:.3f}", f"{hot / anywhere:.1f}×"
