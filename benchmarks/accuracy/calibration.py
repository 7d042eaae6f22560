"""How true the probabilities are, and how well "none of these" finds the split's untaught classes."""

import random

import torch
from sklearn.metrics import roc_auc_score

from cpde_core.fewshot.calibration import familiarity
from cpde_video.recognition.defaults import PREDICT_THRESHOLD

TRIALS, WAY, QUERIES = 150, 5, 3
THRESHOLDS = (PREDICT_THRESHOLD, 0.1, 0.2)


def calibration_error(confidence, is_right):
    """The expected calibration error, over ten equal bins."""
    bins = (10 * confidence).long().clamp_max(9)
    return float(torch.zeros(10, dtype=torch.double).index_add(0, bins, confidence - is_right).abs().sum() / len(bins))


def trials(data, shot, names):
    """For taught queries: confidence, whether right, and familiarity. For untaught ones: familiarity."""
    chance, taught, untaught = random.Random(0), [], []
    for _ in range(TRIALS):
        classes = sorted(chance.sample(data.classes, WAY))
        orders = {label: data.shuffled(label, chance) for label in data.classes}
        recognizer = data.teach(
            {label: [data.features[row] for row in orders[label][:shot]] for label in classes}, names
        )
        known = [row for label in classes for row in orders[label][-QUERIES:]]
        unknown = [row for label in data.classes if label not in classes for row in orders[label][-QUERIES:]]
        probabilities, z_scores = recognizer.clip_classifier.judge(data.embeddings[known + unknown])
        confidence, predicted = probabilities[: len(known)].max(1)
        is_right = predicted == torch.arange(WAY).repeat_interleave(QUERIES)
        taught.append(torch.stack([confidence, is_right, familiarity(z_scores[: len(known)])]))
        untaught.append(familiarity(z_scores[len(known) :]))
    return *torch.cat(taught, 1), torch.cat(untaught)


def measure(data):
    trade_offs = [f"right answers lost / untaught caught at {threshold}" for threshold in THRESHOLDS]
    yield "names", "shot", "accuracy", "confidence", "ECE", "AUROC of none", *trade_offs
    for names in (True, False) if data.model.reads_names else (False,):
        for shot in (1, 5):
            confidence, is_right, known, unknown = trials(data, shot, names)
            area = roc_auc_score([1] * len(known) + [0] * len(unknown), torch.cat([known, unknown]))
            shares = is_right.mean(), confidence.mean(), calibration_error(confidence, is_right)
            trade_offs = (
                f"{((known < threshold) * is_right).mean():.1%} / {(unknown < threshold).float().mean():.0%}"
                for threshold in THRESHOLDS
            )
            yield names, shot, *(f"{share:.1%}" for share in shares), f"{area:.3f}", *trade_offs
