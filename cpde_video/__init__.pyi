from .decoding.read import read_frames as read_frames
from .decoding.source import VideoError as VideoError
from .decoding.source import VideoRange as VideoRange
from .features.model import list_models as list_models
from .footage.scan import Segment as Segment
from .footage.scan import Timeline as Timeline
from .recognition.recognizer import ActionRecognizer as ActionRecognizer
from .recognition.recognizer import Prediction as Prediction
