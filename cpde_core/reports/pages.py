"""Self-contained HTML pages, and the pictures on them."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch.nn.functional as F
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib import colormaps
from PIL import Image
from torch import Tensor

from cpde_core.io.outputs import SIGNATURE, write_output
from cpde_core.io.pictures import encode_jpeg

TEMPLATES = Path(__file__).with_name("templates")


def write_page(path: Path, template: Path, **values: Any) -> None:
    write_output(path, render_page(template, **values), ".html", ".htm")


def render_page(template: Path, **values: Any) -> str:
    """Render a template that extends `page.html`. Every value is escaped."""
    loader = FileSystemLoader([template.parent, TEMPLATES])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["percent"] = lambda share: f"{share:.0%}"
    environment.filters["source"] = _data_address
    return environment.get_template(template.name).render(values, signature=SIGNATURE)


def as_picture(pixels: Tensor) -> np.ndarray:
    """[3, H, W] in 0..255 → uint8 [H, W, 3]."""
    return pixels.permute(1, 2, 0).cpu().byte().numpy()


def overlay(picture: np.ndarray, heat: Tensor, hottest: float | None = None) -> np.ndarray:
    """Colour a picture by a coarse heatmap [h, w]. What does not count for the score is dimmed."""
    smooth = F.interpolate(heat[None, None].float().cpu(), picture.shape[:2], mode="bilinear")[0, 0]
    level = (smooth / max(hottest or float(heat.max()), 1e-12)).clamp(0, 1).square().numpy()
    colour = 255 * colormaps["inferno"](0.1 + 0.85 * level)[..., :3]
    opacity = 0.35 + 0.25 * level[..., None]
    return ((1 - opacity) * (picture + picture.mean(2, keepdims=True)) / 2 + opacity * colour).astype(np.uint8)


def animation_address(pictures: Sequence[np.ndarray], seconds: float) -> str:
    """Pictures that play in a loop, as the `src` of an image."""
    first, *others = map(Image.fromarray, pictures)
    file, milliseconds = io.BytesIO(), max(20, round(1000 * seconds / len(pictures)))
    first.save(file, "WEBP", save_all=True, append_images=others, duration=milliseconds, loop=0, quality=70, method=0)
    return _address("webp", file.getvalue())


def _data_address(picture: np.ndarray | Path) -> str:
    """Pixels as a JPEG, or a PNG file as it is."""
    if isinstance(picture, Path):
        return _address("png", picture.read_bytes())
    return _address("jpeg", encode_jpeg(Image.fromarray(picture), 85))


def _address(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
