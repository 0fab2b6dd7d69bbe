"""Search spaces, read from TOML files and checked against the configuration."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from pwim_keras.config import SETTINGS, Config, read_toml
from pwim_keras.errors import InputError

Algorithm = Literal["bayesian", "hyperband", "random", "grid"]

_DEFAULT = Path(__file__).with_name("default.toml")
# Trials can be compared only on one dev set, and these two decide how it is split off.
_UNSEARCHABLE = ("seed", "dev_share")


class Range(BaseModel):
    model_config = ConfigDict(extra="forbid")

    min: int | float
    max: int | float
    step: int | float | None = None
    log: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min >= self.max or (self.log and (self.min <= 0 or self.step is not None)):
            raise ValueError("min must be below max, and log needs a min above 0 and no step")
        if self.step is not None and self.step <= 0:
            raise ValueError("step must be above 0")
        return self


class Space(BaseModel):
    """A space file.

    Attributes:
        preset: What the trials start from, unless the command names another.
        algorithm: The search that suits this space, unless the command names another.
        space: For each setting to vary, a list of choices or a range. A choice that is a table
            sets several settings together, and its name is then free.
    """

    model_config = ConfigDict(extra="forbid")

    preset: str | None = None
    algorithm: Algorithm = "bayesian"
    space: dict[str, Range | list[Any]]

    @classmethod
    def load(cls, file: str | Path | None) -> "Space":
        path = _DEFAULT if file is None else Path(file)
        try:
            return cls.model_validate(read_toml(path))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"][:2]))
            raise InputError(
                f"{path}: {where}: {first['msg']}. Under [space], give each setting a list of "
                "choices, or a range such as { min = 0.1, max = 0.5 }."
            ) from None

    def check(self, base: Config) -> None:
        """Raise unless each value, on its own, makes a valid configuration out of `base`."""
        if not self.space:
            raise InputError("the search space is empty. List settings under [space].")
        for name, values in self.space.items():
            if not values:
                raise InputError(f"the search space has no choices for {name}.")
            for settings in _extremes(name, values):
                if fixed := settings.keys() & _UNSEARCHABLE:
                    raise InputError(f"{min(fixed)} cannot be searched: it decides the dev split.")
                try:
                    base.replace(**settings)
                except InputError as error:
                    raise InputError(f"in the search space, {error}") from None

    def without(self, fixed: Iterable[str]) -> "Space":
        """The space less the entries that would change any of these settings."""
        kept = {
            name: values
            for name, values in self.space.items()
            if not any(settings.keys() & fixed for settings in _extremes(name, values))
        }
        return self.model_copy(update={"space": kept})

    @property
    def varied(self) -> list[str]:
        """The names of the settings that differ between trials."""
        choices = (each for name, values in self.space.items() for each in _extremes(name, values))
        return list(dict.fromkeys(name for settings in choices for name in settings))

    def declare(self, hp: Any) -> dict[str, Any]:
        """Declare the space on KerasTuner's `HyperParameters`, and return the current settings."""
        settings: dict[str, Any] = {}
        for name, values in self.space.items():
            settings |= _settings(name, _declare(hp, name, values))
        return settings


def _settings(name: str, value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {name: value}


def _extremes(name: str, values: Range | list[Any]) -> list[dict[str, Any]]:
    """Every choice, or the two ends of a range."""
    listed = [values.min, values.max] if isinstance(values, Range) else values
    return [_settings(name, value) for value in listed]


def _declare(hp: Any, name: str, values: Range | list[Any]) -> Any:
    if isinstance(values, Range):
        sampling = "log" if values.log else "linear"
        if name not in SETTINGS or SETTINGS[name].annotation in (int, int | None):
            step = values.step and max(1, int(values.step))
            return hp.Int(name, int(values.min), int(values.max), step, sampling)
        # Rounded, so that the value in best.toml is readable and is the one that was trained.
        return float(f"{hp.Float(name, values.min, values.max, values.step, sampling):.3g}")
    if {type(value) for value in values} in ({int}, {float}, {str}):
        return hp.Choice(name, values)
    # KerasTuner's choices are plain values of one type, so the others travel as JSON.
    return json.loads(hp.Choice(name, [json.dumps(value) for value in values]))
