"""A user's own layers and optimizers, which a run knows by their registered names."""

import json
from typing import Any

import keras

from pwim_keras.errors import InputError
from pwim_keras.wording import option, quoted


def registered(name: str, settings: str, base: type, **arguments: Any) -> Any:
    """A new object of a class that this process has registered already. Nothing is imported."""
    kind = keras.saving.get_registered_object(name)
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise InputError(
            f"no {base.__name__} is registered as {quoted(name, 80)}. First load the module that "
            f"registers it, with {option('import')}."
        )
    stored = {
        "class_name": name,
        "registered_name": name,
        "config": json.loads(settings) | arguments,
    }
    try:
        return keras.saving.deserialize_keras_object(stored, safe_mode=True)
    except (TypeError, ValueError) as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise InputError(f"cannot make {quoted(name, 80)} from {settings}: {cause}") from None


def by_name(settings: dict[str, Any]) -> dict[str, Any]:
    """`settings`, with an `encoder` or `optimizer` that is a class or an object put into words."""
    settings = dict(settings)
    for role in ("encoder", "optimizer"):
        if isinstance(given := settings.get(role, ""), str):
            continue
        kind = given if isinstance(given, type) else type(given)
        name = keras.saving.get_registered_name(kind)
        if role == "optimizer" and getattr(keras.optimizers, name, None) is kind:
            name = name.lower()
        elif ">" not in name:
            raise InputError(
                f"the {role} {name} is not registered, so its run could not be opened again. "
                "Decorate its class with @keras.saving.register_keras_serializable()."
            )
        settings[role] = name
        if not isinstance(given, type):
            own = {k: v for k, v in given.get_config().items() if k not in ("name", "dtype")}
            if role == "optimizer":
                rate, decay = own.pop("learning_rate"), own.pop("weight_decay", None)
                if not isinstance(rate, float):
                    raise InputError(
                        f"give the optimizer a plain rate, and use {option('schedule')}."
                    )
                settings = {
                    "learning_rate": float(f"{rate:.6g}"),
                    "weight_decay": decay or 0,
                    **settings,
                }
            settings[f"{role}_settings"] = own
    return settings
