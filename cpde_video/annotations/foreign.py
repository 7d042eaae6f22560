"""The base of the records in other tools' JSON."""

from pydantic import ConfigDict

from cpde_core.settings import Settings


class Foreign(Settings):
    """Only the fields that cpde uses are declared, and the rest are passed over."""

    model_config = ConfigDict(extra="ignore")
