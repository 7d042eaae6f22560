"""One split of a store, embedded by one model, from which recognisers are taught."""

from collections import defaultdict
from functools import cached_property

from cpde_video import ActionRecognizer
from cpde_video.data.clip_lists import ListedClip
from cpde_video.data.finder import ClipFinder
from cpde_video.data.store import FrameStore
from cpde_video.decoding.frames import Frames
from cpde_video.experiments.stored_features import stored_features
from cpde_video.features.factory import load_model
from cpde_video.recognition.examples import Example
from cpde_video.recognition.knowledge import Knowledge
from cpde_video.recognition.vetoes import blank_appearances


class Data:
    def __init__(self, store, videos, split, model):
        self.store, self.videos, self.split = FrameStore.open(store), videos, split
        self.model = load_model(model, frames=self.store.header.frames)
        self.clips = self.store.clips(split)
        self.labels = [clip.label for clip in self.clips]
        self.rows_of = defaultdict(list)
        for row, label in enumerate(self.labels):
            self.rows_of[label].append(row)
        self.classes = sorted(self.rows_of)

    @cached_property
    def features(self):
        return list(stored_features(self.model, self.store, self.clips))

    @cached_property
    def embeddings(self):
        return self.model.embed(self.features)

    @cached_property
    def blanks(self):
        return blank_appearances(self.model)

    @cached_property
    def finder(self):
        return ClipFinder(self.videos, [ListedClip(clip.label, clip.name) for clip in self.store.header.clips])

    def path(self, clip):
        return self.finder.find(ListedClip(clip.label, clip.name))

    def pixels(self, row):
        return self.store.read(self.clips[row].digest).pixels()

    def features_of(self, sources, pixels_of):
        """Of clips that are made up here, each uint8 [T, H, W, 3]."""

        def read(source):
            return self.model.preprocessing.shrink(Frames(list(pixels_of(source))))

        return [features for _, features in self.model.encode(sources, read, cached=True)]

    def shuffled(self, label, chance):
        return chance.sample(self.rows_of[label], len(self.rows_of[label]))

    def teach(self, features_by_class, names=True, seconds=None):
        """What `from_examples` makes, without embedding the same clips again for every trial."""
        examples = tuple(
            Example(label, "", seconds, "", features, None)
            for label, clips in features_by_class.items()
            for features in clips
        )
        knowledge = Knowledge(examples, self.model.classifier, {}, self.blanks)
        return ActionRecognizer(self.model, knowledge.with_names(self.model, names))
