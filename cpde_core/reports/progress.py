"""Progress bars, on stderr."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, description: str, unit: str, **options: Any) -> tqdm:
    """Quick jobs show no bar, and a log file gets a line now and then."""
    interval = 0.2 if sys.stderr.isatty() else 20
    return tqdm(items, description, unit=f" {unit}", delay=1, mininterval=interval, maxinterval=60, **options)
