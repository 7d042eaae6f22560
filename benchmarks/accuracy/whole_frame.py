"""Clips pasted at random places in a frame three times as wide, on the same episodes as the clips themselves."""

import random

import numpy as np
from PIL import Image

from cpde_core import evaluate_episodes


def measure(data):
    def pasted(job):
        row, surround = job
        chance, pixels = random.Random(row), data.pixels(row)
        count, height, width, _ = pixels.shape
        wide = np.zeros((count, height, 3 * width, 3), np.uint8)
        if surround == "a still picture":
            wide[:] = Image.fromarray(data.pixels(chance.randrange(len(data.clips)))[0]).resize((3 * width, height))
        left = chance.randrange(2 * width + 1)
        wide[:, :, left : left + width] = pixels
        return wide

    def accuracies(embeddings):
        options = {"classifier": data.model.classifier, "views": data.model.head.views}
        return (f"{evaluate_episodes(embeddings, data.labels, shot=shot, **options).accuracy:.1f}" for shot in (1, 5))

    yield "clips", "1-shot", "5-shot"
    yield "as they are", *accuracies(data.embeddings)
    for surround in ("black", "a still picture"):
        features = data.features_of([(row, surround) for row in range(len(data.clips))], pasted)
        yield f"pasted on {surround}", *accuracies(data.model.embed(features))
