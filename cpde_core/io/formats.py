"""Versioned headers of the files that users keep."""

import json
from pathlib import Path
from typing import ClassVar, Self

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings


class Header(Settings):
    """JSON that names its format and version. Subclasses set both and add the fields."""

    FORMAT: ClassVar[str]
    VERSION: ClassVar[int]

    def dumps(self, indent: int | None = None) -> str:
        fields = {"format": self.FORMAT, "version": self.VERSION, **self.model_dump(mode="json")}
        return json.dumps(fields, indent=indent)

    @classmethod
    def loads(cls, text: str | bytes, source: Path) -> Self:
        """Parse a header, and say plainly if `source` is foreign, newer or damaged."""
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise CpdeError(f"{source} is damaged, or is not a {cls.FORMAT}.") from error
        if not isinstance(fields, dict) or fields.pop("format", None) != cls.FORMAT:
            raise CpdeError(f"{source} is not a {cls.FORMAT}.")
        if (version := fields.pop("version", None)) != cls.VERSION:
            raise CpdeError(
                f"{source} has format version {version}, and this cpde reads version {cls.VERSION}. "
                "If a newer release wrote it, upgrade cpde."
            )
        return cls.parse(fields, f"{source} is damaged.")
