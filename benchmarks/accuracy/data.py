"""One split of a store, embedded by one model, from which recognisers are taught."""

from collections import defaultdict
from functools import cached_property

from cpde_video import ActionRecognizer
from cpde_video.data.clip_lists import ListedClip
from cpde_video.data.finder import ClipFinder
from cpde_video.data.store import FrameStore
from cpde_video.experiments.evaluate import stored_features
from cpde_video.features.model import load_model
from cpde_video.recognition.storage import Example, ExampleRecord


class Data:
    def __init__(self, store, videos, split, model):
        self.store, self.split, self.model = FrameStore.open(store), split, load_model(model)
        self.finder = ClipFinder(videos, [ListedClip(clip.label, clip.name) for clip in self.store.header.clips])
        self.clips = self.store.clips(split)
        self.labels = [clip.label for clip in self.clips]
        self.rows_of = defaultdict(list)
        for row, label in enumerate(self.labels):
            self.rows_of[label].append(row)
        self.classes = sorted(self.rows_of)

    @cached_property
    def features(self):
        return list(stored_features(self.model.encoder, self.store, self.clips))

    @cached_property
    def embeddings(self):
        return self.model.embed(self.features)

    def path(self, clip):
        return self.finder.find(ListedClip(clip.label, clip.name))

    def shuffled(self, label, chance):
        return chance.sample(self.rows_of[label], len(self.rows_of[label]))

    def teach(self, features_by_class, classifier="auto", names=True, seconds=None):
        """What `from_folder` makes, without embedding the same clips again for every trial."""
        examples = [
            Example(ExampleRecord(label=label, name="", digest="", seconds=seconds), features, None)
            for label, clips in features_by_class.items()
            for features in clips
        ]
        vectors = self.model.name_vectors(sorted(features_by_class)) if names and self.model.reads_names else None
        return ActionRecognizer(self.model, examples, classifier, vectors)
