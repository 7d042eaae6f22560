"""Still pictures, loaded as they look."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import cast

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps

from cpde_core.errors import CpdeError

PICTURE_SUFFIXES = {".avif", ".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}
# Pillow goes by content, and would hand a disguised EPS file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "PPM", "TIFF")
# Older Pillow has no AVIF, and raises `KeyError` for a format that it does not know.
_AVIF = ("AVIF",) if find_spec("PIL.AvifImagePlugin") else ()


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def data_bits(peak: int) -> int:
    """How many bits 16-bit values really use, by the largest. Cameras store 10 or 12 without scaling them up."""
    return next((bits for bits in (10, 12) if peak < 2**bits), 16)


def read_picture(path: Path, least_bits: Callable[[], int] = lambda: 0) -> Image.Image:
    """Return upright RGB, with white behind transparent parts. Pillow's limit of 89 million pixels holds.

    A 16-bit picture is scaled by the bits that its data use, or by `least_bits()` if that is more.
    """
    with _opened(path) as stored:
        if (values := _deep_values(path, stored)) is None:
            picture = ImageOps.exif_transpose(stored)
        else:
            bits = max(data_bits(values.max()), least_bits())
            picture = Image.fromarray((values >> (bits - 8)).astype(np.uint8))
            # Pillow turns a TIFF as it loads it, and then forgets the tag.
            picture.getexif()[ExifTags.Base.Orientation] = stored.getexif().get(ExifTags.Base.Orientation, 1)
            picture = ImageOps.exif_transpose(picture)
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        return picture.convert("RGB")


def picture_bits(path: Path) -> int:
    with _opened(path) as stored:
        return 8 if (values := _deep_values(path, stored)) is None else data_bits(values.max())


def _deep_values(path: Path, stored: ImageFile.ImageFile) -> np.ndarray | None:
    """The values of a 16-bit picture. Pillow would clip grey ones, and keeps only the high byte of colours."""
    if stored.mode.startswith("I"):
        return np.asarray(stored)
    if stored.format in ("PNG", "TIFF") and stored.tile and "RGB;16" in str(stored.tile[0][3]):
        import av

        with suppress(av.FFmpegError):
            decoder = cast(av.VideoCodecContext, av.CodecContext.create(stored.format.lower(), "r"))
            [frame] = decoder.decode(av.Packet(path.read_bytes()))
            return frame.to_ndarray(format="rgb48le")
    return None


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            with Image.open(path, formats=_FORMATS + _AVIF) as stored:
                yield stored
    except (
        OSError,
        SyntaxError,
        ValueError,
        Image.DecompressionBombError,
        Image.DecompressionBombWarning,
    ) as error:
        raise CpdeError(f"{path} is not a readable image ({error}).") from error


def encode_jpeg(picture: Image.Image, quality: int) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def decode_jpeg(data: bytes) -> np.ndarray:
    """uint8 [H, W, 3]."""
    return np.asarray(Image.open(io.BytesIO(data), formats=["JPEG"]))
