"""10,000 5-way 5-shot episodes with 15 queries, beside easyfsl and scikit-learn, which run fewer and are scaled."""

import torch
import torch.nn.functional as F
from easyfsl.datasets import FeaturesDataset
from easyfsl.methods import SimpleShot
from easyfsl.samplers import TaskSampler
from easyfsl.utils import evaluate
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader

from benchmarks.speed.timing import race, rate_row, seconds
from cpde_core import evaluate_episodes
from cpde_core.fewshot.episodes import sample_episodes
from cpde_core.fewshot.scoring import Scorer

EPISODES, PEER_EPISODES = 10_000, 1000
WAY, SHOT, QUERIES = 5, 5, 15


class PatchedSampler(TaskSampler):
    def __init__(self, dataset, **sizes):
        # easyfsl's own calls `Sampler.__init__` with an argument that torch has dropped.
        torch.utils.data.Sampler.__init__ = lambda *_, **__: None
        super().__init__(dataset, **sizes)


def generated(classes, each, channels):
    torch.manual_seed(0)
    labels = torch.arange(classes).repeat_interleave(each)
    return (0.2 * torch.randn(classes, channels)[labels] + torch.randn(len(labels), channels)).relu(), labels


def measure(options):
    embeddings, labels = generated(24, 100, 512)
    dataset = FeaturesDataset(labels.tolist(), embeddings, list(map(str, range(24))))
    sampler = PatchedSampler(dataset, n_way=WAY, n_shot=SHOT, n_query=QUERIES, n_tasks=PEER_EPISODES)
    loader = DataLoader(dataset, batch_sampler=sampler, collate_fn=sampler.episodic_collate_fn)
    theirs, ours = race(
        lambda: evaluate(SimpleShot(), loader, device="cpu", use_tqdm=False),
        lambda: evaluate_episodes(embeddings, labels, WAY, SHOT, QUERIES, EPISODES),
    )
    yield rate_row("prototypes", "easyfsl", "episodes", EPISODES, theirs * EPISODES / PEER_EPISODES, ours)

    [episodes] = sample_episodes(labels.tolist(), WAY, SHOT, QUERIES, PEER_EPISODES, seed=0)
    units, targets = F.normalize(embeddings).numpy(), torch.arange(WAY).repeat_interleave(SHOT)
    answers = []

    def with_scikit_learn():
        pairs = zip(episodes.support.numpy(), episodes.query.numpy(), strict=True)
        # Threads only slow such small problems down.
        with threadpool_limits(1):
            answers[:] = [LogisticRegression().fit(units[s], targets.numpy()).predict(units[q]) for s, q in pairs]

    theirs, ours = race(
        with_scikit_learn,
        lambda: evaluate_episodes(embeddings, labels, WAY, SHOT, QUERIES, EPISODES, classifier="logistic"),
    )
    predictions = Scorer(embeddings).scores(episodes, F.one_hot(targets).float(), "logistic").total.argmax(2)
    work = f"logistic regression, {(predictions.numpy() == answers).mean():.2%} agreeing"
    yield rate_row(work, "scikit-learn", "episodes", EPISODES, theirs * EPISODES / PEER_EPISODES, ours)

    wide, labels = generated(20, 600, 13_440)
    time = seconds(lambda: evaluate_episodes(wide, labels, WAY, SHOT, QUERIES, 600, classifier="logistic"))
    yield "600 logistic episodes, 12,000 × 13,440 channels", "", f"{time:.1f} s", ""
