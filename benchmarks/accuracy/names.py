"""Class names that are true, meaningless or shuffled, on the same 10,000 episodes."""

import random
import statistics
import string

from cpde_core import evaluate_episodes

SHUFFLES = 5


def measure(data):
    def accuracies(names):
        embeddings = data.embeddings
        options = {"views": data.model.head.views, "classifier": data.model.classifier}
        options["names"] = data.model.class_names(data.model.name_vectors(names)) if names else None
        return [evaluate_episodes(embeddings, data.labels, shot=shot, **options).accuracy for shot in (1, 5)]

    count = len(data.classes)
    shuffles = [accuracies(random.Random(seed).sample(data.classes, count)) for seed in range(SHUFFLES)]
    rows = {
        "none": accuracies(None),
        "true": accuracies(data.classes),
        "a, b, c, …": accuracies(list(string.ascii_lowercase[:count])),
        f"shuffled, mean of {SHUFFLES}": map(statistics.mean, zip(*shuffles, strict=True)),
        f"shuffled, worst of {SHUFFLES}": map(min, zip(*shuffles, strict=True)),
    }
    yield "names", "1-shot", "5-shot"
    yield from ((name, *(f"{value:.1f}" for value in values)) for name, values in rows.items())
