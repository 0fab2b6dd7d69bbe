"""What earlier formats stored, in the terms of the present one. Only resuming changes a file."""

from typing import Any

from pwim_keras.evaluation.metrics import OBJECTIVES


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    """The contents of a `run.json`. What later formats added has defaults, but for these."""
    objective = OBJECTIVES[record["task"]["kind"]]
    return {"objective": objective, **record}
