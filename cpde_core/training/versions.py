"""The versions of what shapes a result, recorded so that it can be repeated."""

import platform
from importlib.metadata import version


def versions() -> dict[str, str]:
    packages = ("cpde", "torch", "timm", "transformers", "lightning", "numpy", "av", "pillow")
    return {"python": platform.python_version(), **{name: version(name) for name in packages}}
