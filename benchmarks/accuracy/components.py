"""CORL's head on a frozen ResNet-50's frame maps. It did not help, so video models do not offer it."""

import torch

from cpde_core import evaluate_episodes
from cpde_core.cpde.total_loss import total_loss
from cpde_image.corl.method import CorlMethod, CorlSettings
from cpde_video.features.factory import load_model

CLIPS_PER_CLASS, EPOCHS = 11, 5


@torch.no_grad()
def frame_maps(model, store, clips):
    """[clips, T, 2048, 7, 7]."""
    maps, network = [], model.encoder.network
    with network.network.layer4.register_forward_hook(lambda _, __, output: maps.append(output.cpu())):
        for clip in clips:
            network(model.inputs(store.read(clip.digest))[None].to(model.encoder.device))
    return torch.stack(maps)


def measure(data):
    torch.manual_seed(0)
    model, listed = load_model("resnet50", pooling="mean"), data.store.clips("train")
    classes = sorted({clip.label for clip in listed})
    known = [clip for name in classes for clip in [each for each in listed if each.label == name][:CLIPS_PER_CLASS]]
    frames = frame_maps(model, data.store, known).flatten(0, 1)
    labels = torch.tensor([classes.index(clip.label) for clip in known]).repeat_interleave(len(frames) // len(known))
    new = frame_maps(model, data.store, data.clips)
    sizes = {"components": 256, "maps": 1024, "hidden": 256}
    parts = {"attention": True, "cluster": 1, "sparse": 0.5}
    settings = CorlSettings(name="corl", start_epoch=0, dropout=0.5, literal=False, **sizes, **parts)
    method = CorlMethod(torch.nn.Identity(), 2048, 49, len(classes), settings)
    method.begin_epoch(0, (frames[rows].float() for rows in torch.randperm(len(frames)).split(64)))
    optimizer = torch.optim.SGD(method.parameters(), 0.01, 0.9, weight_decay=5e-4, nesterov=True)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(frames)).split(64):
            _, terms = method(frames[rows].float(), labels[rows])
            optimizer.zero_grad()
            total_loss(terms, method.loss_weights(0)).backward()
            optimizer.step()
    embeddings = method.embed_all(clip.float() for clip in new).unflatten(0, new.shape[:2]).mean(1)
    peaks, pooled = embeddings.split([settings.components, 2048], 1)
    variants = {"the backbone alone": pooled, "CORL's embedding": embeddings, "its components alone": peaks}
    yield "mean over frames, logistic regression", "1-shot", "5-shot"
    for name, vectors in variants.items():
        results = (evaluate_episodes(vectors, data.labels, shot=shot, classifier="logistic") for shot in (1, 5))
        yield name, *(f"{result.accuracy:.1f}" for result in results)
