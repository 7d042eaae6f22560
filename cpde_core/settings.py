"""The base of every typed setting and file header."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from cpde_core.errors import CpdeError, some_of


class Settings(BaseModel):
    """Immutable, validated values. An unknown key is an error, so a typo never passes silently."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=())

    @classmethod
    def parse(cls, values: object, complaint: str = "Bad setting.") -> Self:
        """Validate values from outside, and name the wrong ones by their dotted keys."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise CpdeError(f"{complaint} {some_of(faults)}.") from error


class DataSettings(Settings):
    """Where a data set lies, and how its classes are split."""

    root: Path
    splits: str | None
    seed: NonNegativeInt
