"""What a run of the model of fields tells its user: on the console, and in its report and card."""

from pwim_keras import runs
from pwim_keras.reporting.advice import UNMEASURED
from pwim_keras.reporting.report import write_pages
from pwim_keras.wording import listed, option, quoted

_IDLE = "none: matches share it by chance"


def field_lines(run: runs.Run) -> list[str]:
    rows = [(quoted(name), kind, weight) for name, kind, weight in _fields(run)]
    width = max(len(name) for name, _, _ in rows)
    lines = [f"  {name:{width}}  {kind:10}  {weight}" for name, kind, weight in rows]
    if idle := [name for name, _, weight in rows if weight == _IDLE]:
        lines.append(
            f"So the rows of one entity differ in {listed(idle, 8)}. If rows that differ in one of "
            f"these are different things, give it as {option('apart')}."
        )
    return ["Each field's kind and weight:", *lines, *estimate_lines(run.record)]


def estimate_lines(record: runs.Record) -> list[str]:
    figures = " and ".join(
        f"{name} {middle:.2f} ({low:.2f} to {high:.2f})"
        for name, (middle, low, high) in record.estimate.items()
    )
    return [f"From the labels, over all the rows: {figures}, with 95% intervals."] * bool(figures)


def write_field_report(run: runs.Run) -> None:
    record = run.record
    contents = {
        "name": run.path.resolve().name,
        "record": record,
        "fields": _fields(run),
        "notes": [UNMEASURED] if record.guessed else estimate_lines(record),
        "test": record.metrics.get("test", {}).get("model"),
    }
    write_pages(run.path, "fields_", contents)


def _fields(run: runs.Run) -> list[tuple[str, str, str]]:
    names = [str(each) for each in run.vocabulary.fields] or ["text"]
    own = zip(names, run.record.columns, run.weights["facts/used"], strict=True)
    return [
        (name, column.kind, f"{column.weight:4.0%}" if used else _IDLE)
        for name, column, used in own
    ]
