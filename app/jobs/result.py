"""The base of each lane's typed `Job.result`."""

from collections.abc import Mapping
from typing import Any, Self, cast

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    """A job's `result`. Only the fields that were set are stored."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        return cast(Self, cls.model_construct(**stored))

    def stored(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)
