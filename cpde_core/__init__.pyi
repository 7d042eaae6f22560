from .cpde.er_loss import er_loss as er_loss
from .cpde.head import PrimitiveHead as PrimitiveHead
from .cpde.sparseness_loss import sparseness_loss as sparseness_loss
from .errors import CpdeError as CpdeError
from .fewshot.evaluation import EpisodeResult as EpisodeResult
from .fewshot.evaluation import evaluate_episodes as evaluate_episodes
from .fewshot.views import View as View
from .fewshot.views import split_views as split_views
