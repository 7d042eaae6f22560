"""The baseline: the quickest plain loop over decord and transformers, for the default model and the same frames."""

import ctypes
from functools import partial

import decord
import torch
import torch.nn.functional as F
import transformers
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

from benchmarks.speed.timing import frame_numbers, race
from cpde_core.parallel import core_count
from cpde_core.training.hardware import has_fast_bfloat16
from cpde_video.backbones.base import IMAGENET_MEAN, IMAGENET_STD

FRAMES, SIZE = 8, 224


class Blocks(Dataset):
    """Each item is a path with the numbers of its frames; or with None, to spread them over the whole clip."""

    def __init__(self, items):
        self.items = items
        steps = v2.Resize(SIZE), v2.CenterCrop(SIZE), v2.ToDtype(torch.float32, scale=True)
        self.transform = v2.Compose([*steps, v2.Normalize(IMAGENET_MEAN, IMAGENET_STD)])
        self.path = self.reader = None

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        path, numbers = self.items[index]
        if path != self.path:
            self.path, self.reader = path, decord.VideoReader(str(path), num_threads=1)
        frames = self.reader.get_batch(numbers or frame_numbers(len(self.reader), FRAMES)).asnumpy()
        return self.transform(torch.from_numpy(frames).permute(0, 3, 1, 2))


def _keep_to_avx2(_):
    """A loader's worker replaces the signal handler that `only_avx2.c` relies on."""
    if hold := getattr(ctypes.CDLL(None), "hold_to_avx2", None):
        hold()


class PlainLoop:
    """It first tries float32 and autocast, in two sizes of batch, and keeps the quickest."""

    def __init__(self, weights_folder, classes):
        transformers.logging.disable_progress_bar()
        self.tower = transformers.XCLIPModel.from_pretrained(weights_folder).vision_model.eval()
        self.prototypes = F.normalize(torch.randn(classes, self.tower.config.hidden_size))
        # Without the instructions, autocast is many times slower.
        casts = (False, True) if has_fast_bfloat16(torch.device("cpu")) else (False,)
        choices, clips = [(cast, size) for cast in casts for size in (1, 4)], torch.randn(4, FRAMES, 3, SIZE, SIZE)
        times = race(*(partial(self._labels, clips.split(size), cast) for cast, size in choices), rounds=2)
        self.autocast, self.batch_size = choices[times.index(min(times))]

    def __str__(self):
        return f"plain loop, {'autocast' if self.autocast else 'float32'}, batches of {self.batch_size}"

    def label(self, paths):
        return self._run([(path, None) for path in paths])

    def scan(self, paths, frames_per_second):
        """A label for each block of frames, with no overlap between blocks."""
        items = []
        for path in paths:
            reader = decord.VideoReader(str(path), num_threads=1)
            numbers = torch.arange(0, len(reader), reader.get_avg_fps() / frames_per_second).long().tolist()
            items += [(path, numbers[start : start + FRAMES]) for start in range(0, len(numbers) - FRAMES + 1, FRAMES)]
        return self._run(items)

    def _run(self, items):
        workers = max(1, core_count() // 2)
        # decord sometimes hangs in a forked worker.
        loader = DataLoader(
            Blocks(items), self.batch_size, num_workers=workers, worker_init_fn=_keep_to_avx2, timeout=30
        )
        return self._labels(loader, self.autocast)

    @torch.no_grad()
    def _labels(self, batches, autocast):
        labels = []
        # Around the whole loop, autocast converts the weights only once.
        with torch.autocast("cpu", enabled=autocast):
            for clips in batches:
                pooled = self.tower(clips.flatten(0, 1)).pooler_output.unflatten(0, clips.shape[:2]).mean(1)
                labels += (pooled @ self.prototypes.T).argmax(1).tolist()
        return labels
