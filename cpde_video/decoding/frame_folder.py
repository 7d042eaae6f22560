"""A folder of extracted frames, read as a clip."""

from pathlib import Path

import numpy as np

from cpde_core.errors import CpdeError
from cpde_core.io.folders import visible_entries
from cpde_core.io.pictures import is_picture, read_picture
from cpde_video.decoding.source import Sample, VideoError, evenly_spaced

ASSUMED_FRAME_RATE = 25


def frame_files(folder: Path) -> list[Path]:
    """In the order of their numbers. mmaction2 puts optical flow beside them, as `flow_x_00001.jpg`."""
    return [path for path in visible_entries(folder) if is_picture(path) and not path.name.startswith("flow_")]


def read_frame_folder(folder: Path, count: int) -> Sample:
    if not (files := frame_files(folder)):
        raise VideoError(folder, "the folder holds no frames.")
    try:
        pictures = [read_picture(files[number]) for number in evenly_spaced(len(files), count)]
    except CpdeError as error:
        raise VideoError(folder, str(error)) from error
    return Sample([np.asarray(picture.resize(pictures[0].size)) for picture in pictures])
