"""What a reader must know beside an evaluation's figures."""

import re
from collections.abc import Iterator, Sequence

from cpde_core.errors import some_of
from cpde_core.io.cache import remembered
from cpde_core.io.splits import class_key
from cpde_video.data.store import FrameStore, StoredClip
from cpde_video.features.factory import TrainedSettings
from cpde_video.features.model import VideoModel

_KINETICS_CLIP = re.compile(r"(^|/)[\w-]{11}_\d{6}_\d{6}\b", re.ASCII)


def notices(model: VideoModel, store: FrameStore, clips: Sequence[StoredClip]) -> Iterator[str]:
    header, backbone = store.header, model.encoder.backbone
    if model.run:
        trained = model.run.setting("model", TrainedSettings)
        if (trained.frames, trained.short_side) != (header.frames, header.short_side):
            yield (
                f"The run was trained on frames={trained.frames} short_side={trained.short_side}, "
                f"but this store has frames={header.frames} short_side={header.short_side}."
            )
    elif backbone.mixes_frames and header.frames != backbone.frames:
        yield f"This store has {header.frames} frames a clip. The model does best with frames={backbone.frames}."
    if seen := supervision_notice(model, clips):
        yield seen


def supervision_notice(model: VideoModel, clips: Sequence[StoredClip]) -> str | None:
    source = model.encoder.backbone.supervised_on
    if source is None:
        return None
    trained = f"The backbone was trained on the labels of {source}"
    if not source.startswith("Kinetics"):
        return f"{trained}. Figures on those classes are not few-shot results."
    known = set(remembered(_kinetics_classes, "Kinetics-400's classes"))
    labels = {clip.label for clip in clips}
    seen = sorted({clip.label for clip in clips if class_key(clip.label) in known or _KINETICS_CLIP.search(clip.name)})
    if not seen:
        return None
    return (
        f"{trained}, which cover {len(seen)} of these {len(labels)} classes ({some_of(seen)}). "
        "There the figures are not few-shot results."
    )


def _kinetics_classes() -> list[str]:
    from torchvision.models.video import R3D_18_Weights

    return list(map(class_key, R3D_18_Weights.KINETICS400_V1.meta["categories"]))
