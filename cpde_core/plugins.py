"""A researcher's own code, named as Hydra names it: by `_target_`, with its arguments beside it."""

import os
import pkgutil
import sys
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from cpde_core.errors import CpdeError
from cpde_core.settings import Settings

_TRUST_VARIABLE = "CPDE_TRUSTED_MODULES"


class Target(Settings):
    model_config = ConfigDict(extra="allow", serialize_by_alias=True)

    name: str = Field(alias="_target_", pattern=r"^\w+(\.\w+)+$")

    def __str__(self) -> str:
        return self.name

    @property
    def arguments(self) -> dict[str, Any]:
        return self.model_extra or {}

    def check_trusted(self, source: object) -> None:
        """For a target that a file names. Importing runs code, so only the user can allow it."""
        module = self.name.rpartition(".")[0]
        if module not in os.environ.get(_TRUST_VARIABLE, "").replace(",", " ").split():
            raise CpdeError(
                f"{source} needs the code {self.name}. If you trust that module, set {_TRUST_VARIABLE}={module}."
            )

    def load(self, kind: type | None = None) -> Any:
        """The function, or the subclass of `kind`. Its file may be installed, or lie in the working folder."""
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        try:
            found = pkgutil.resolve_name(self.name)
        except (AttributeError, ImportError) as error:
            raise CpdeError(f"Cannot import {self.name} ({error}). Put its file in the working folder.") from error
        if not (isinstance(found, type) and issubclass(found, kind) if kind else callable(found)):
            raise CpdeError(f"{self.name} is not a {kind.__name__ if kind else 'function'}.")
        return found
