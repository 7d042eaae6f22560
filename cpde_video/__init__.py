"""Few-shot action recognition: decoding, the Kinetics pipeline and the recogniser."""

import lazy_loader

# The public names are in `__init__.pyi`. Each is imported on first use, so that decoding and `--help` never load torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
