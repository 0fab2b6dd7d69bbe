"""What a finished run's figures tell its user to do, on the console and in the report."""

from typing import Any

from pwim_keras.evaluation.metrics import system_names, title
from pwim_keras.runs import Record

# A gain in the last epoch that more epochs would probably add to.
_STILL_RISING = 0.002
UNMEASURED = (
    "Nothing has been labelled, so nobody knows how right this is. To measure and improve it, "
    "label some pairs with `pwim review` or `pwim suggest`."
)


def measured(record: Record) -> dict[str, dict[str, dict[str, Any]]]:
    """Its figures by split, but for those of guessed labels."""
    return {key: own for key, own in record.metrics.items() if key != "dev" or not record.guessed}


def advice(record: Record) -> list[str]:
    name, lines = record.objective, [UNMEASURED] * record.guessed
    figures = [entry["dev"][name] for entry in record.history]
    last = record.history[-1]["epoch"]
    if (
        len(figures) > 1
        and record.best_epoch == last
        and figures[-1] - max(figures[:-1]) >= _STILL_RISING
    ):
        lines.append(
            f"The dev figure was still rising in the last epoch. Train longer: try {2 * last} "
            "epochs."
        )
    for split, systems in measured(record).items():
        rival = "classifier" if "classifier" in systems else "lexical"
        own, other = systems["model"].get(name), systems[rival].get(name)
        if own is not None and other is not None and other > own:
            lines.append(
                f"The {system_names(record.task, systems)[rival]} baseline beats this model on "
                f"{split}: {title(name)} {other:.3f} against {own:.3f}."
            )
    return lines
