from .backbones.presets import list_models as list_models
from .decoding.read import read_frames as read_frames
from .decoding.source import VideoError as VideoError
from .decoding.source import VideoRange as VideoRange
from .recognition.classifier import Prediction as Prediction
from .recognition.recognizer import ActionRecognizer as ActionRecognizer
from .reporting.timeline import Segment as Segment
from .reporting.timeline import Timeline as Timeline
