"""What bfloat16 costs against float32, and whether the two may meet in one episode."""

import torch
import torch.nn.functional as F

from cpde_core.fewshot.episodes import Episodes, sample_episodes
from cpde_core.fewshot.scoring import Scorer
from cpde_video.experiments.evaluate import stored_features
from cpde_video.features.model import load_model

WAY, EPISODES = 5, 10_000


def measure(data):
    models = [load_model(data.model.name, precision=precision) for precision in ("float32", "bfloat16")]
    full, half = (model.embed(stored_features(model.encoder, data.store, data.clips)) for model in models)
    main = full.shape[1] - models[0].head.order_channels
    cosine = F.cosine_similarity(full[:, :main], half[:, :main]).mean()
    scorer, count = Scorer(torch.cat([full, half]), models[0].head.order_channels, None, 10**9), len(full)
    yield f"examples / queries (mean cosine {cosine:.4f})", "1-shot", "5-shot"
    for title, support, query in (("float32", 0, 0), ("bfloat16", count, count), ("bfloat16 / float32", count, 0)):
        accuracies = []
        for shot in (1, 5):
            one_hot = torch.eye(WAY).repeat_interleave(shot, 0)
            scores = [
                scorer.scores(
                    Episodes(batch.classes, batch.support + support, batch.query + query), one_hot, "auto"
                ).total
                for batch in sample_episodes(data.labels, WAY, shot, 1, EPISODES, seed=0)
            ]
            accuracies.append((torch.cat(scores).argmax(2) == torch.arange(WAY)).float().mean())
        yield title, *(f"{100 * accuracy:.2f}" for accuracy in accuracies)
