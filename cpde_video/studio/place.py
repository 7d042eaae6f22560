"""Where the work on a folder is kept."""

import logging
import os
import stat
from pathlib import Path

from platformdirs import user_data_path

from cpde_core.io.files import hash_values
from cpde_video.reporting.names import safe_names

logger = logging.getLogger(__name__)

PROJECT_NAME = "cpde-annotations.json"


def project_path(folder: Path) -> Path:
    """In the folder, unless that is read-only, or was when the work began."""
    inside = folder / PROJECT_NAME
    [name] = safe_names([folder.name])
    elsewhere = user_data_path("cpde") / "projects" / f"{name}-{hash_values(folder)[:8]}" / PROJECT_NAME
    if not elsewhere.exists():
        return inside if _is_writable(folder) else elsewhere
    if inside.exists() and inside.stat().st_mtime > elsewhere.stat().st_mtime:
        logger.warning("%s has changed since %s did. Import it to add its marks.", inside, elsewhere)
    return elsewhere


def _is_writable(folder: Path) -> bool:
    """The superuser may write anywhere, but a folder without write bits is still not meant for it."""
    return os.access(folder, os.W_OK) and bool(folder.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
