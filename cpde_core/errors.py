"""The one exception that stands for a user's mistake."""

from collections.abc import Iterable


class CpdeError(ValueError):
    """Bad input. The message names the cause and the fix; commands print it without a traceback."""


def some_of(names: Iterable[object], limit: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest
