"""Versioned headers of the files that users keep, and the migrations that bring older ones up to date."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings

# Edits, in place, a header's fields and the tensors that were stored with it, if any.
Migration = Callable[[dict[str, Any], dict[str, Any]], None]


class Header(Settings):
    """JSON that names its format and version. Subclasses set both and add the fields."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int]
    # For each earlier version, the step to the next.
    MIGRATIONS: ClassVar[Mapping[int, Migration]] = {}

    def dumps(self, indent: int | None = None) -> str:
        fields = {"format": self.FORMAT, "version": self.VERSION, **self.model_dump(mode="json")}
        return json.dumps(fields, indent=indent)

    @classmethod
    def loads(cls, text: str | bytes, source: Path, tensors: dict[str, Any] | None = None) -> Self:
        """Parse a header, and say plainly if `source` is foreign, newer or damaged. `tensors` migrate with it."""
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise CpdeError(f"{source} is damaged, or is not a {cls.FORMAT}.") from error
        if not isinstance(fields, dict) or fields.pop("format", None) != cls.FORMAT:
            raise CpdeError(f"{source} is not a {cls.FORMAT}.")
        version = fields.pop("version", None)
        if type(version) is not int or version not in (cls.VERSION, *cls.MIGRATIONS):
            raise CpdeError(
                f"{source} has format version {version}, and this cpde reads up to version {cls.VERSION}. "
                "If a newer release wrote it, upgrade cpde."
            )
        try:
            for step in range(version, cls.VERSION):
                cls.MIGRATIONS[step](fields, tensors or {})
        except (AttributeError, LookupError, TypeError) as error:
            raise CpdeError(f"{source} is damaged: it is not a whole version {version} ({error}).") from error
        return cls.parse(fields, f"{source} is damaged.")
