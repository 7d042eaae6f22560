"""Few-shot action recognition: decoding, the Kinetics pipeline and the recogniser."""

from typing import TYPE_CHECKING

from cpde_core.lazy import lazy_attributes

if TYPE_CHECKING:
    from cpde_video.decoding.read import read_frames
    from cpde_video.decoding.source import VideoError, VideoRange
    from cpde_video.models.model import list_models
    from cpde_video.recognition.recognizer import ActionRecognizer, Prediction
    from cpde_video.recognition.scan import Segment, Timeline

__all__ = [
    "ActionRecognizer",
    "Prediction",
    "Segment",
    "Timeline",
    "VideoError",
    "VideoRange",
    "list_models",
    "read_frames",
]

__getattr__ = lazy_attributes(
    ActionRecognizer="cpde_video.recognition.recognizer",
    Prediction="cpde_video.recognition.recognizer",
    Segment="cpde_video.recognition.scan",
    Timeline="cpde_video.recognition.scan",
    VideoError="cpde_video.decoding.source",
    VideoRange="cpde_video.decoding.source",
    list_models="cpde_video.models.model",
    read_frames="cpde_video.decoding.read",
)
