"""No command writes over anything that it reads."""

import argparse
import os
from itertools import permutations, product
from pathlib import Path

from pwim_keras.errors import InputError

# An argument with one of these metavars names something that is read, unless it is an output.
_PATHS = ("FILE", "TABLE", "A", "B", "RUN", "DIR", "PEM", "MODULE", "LAST_OUTPUT", "INDEX")
_OUTPUTS = {"out": "--out", "merged": "--merged", "keep": "--run"}


def spare_inputs(command: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """Refuse an output that would replace an input, or a file in a folder that is an input."""
    from pwim_keras.tables.database import Place, is_database

    def path_of(name: object) -> Path:
        """A table lies within its database, and `main.people` is `people`."""
        if not is_database(name):
            return Path(str(name)).resolve()
        own = Place(str(name))
        table = own.table if own.schema in (None, "main", "public") else f"{own.schema}.{own.table}"
        return Path(str(own.url.database)).resolve() / table.lower()

    inputs = [
        "/dev/stdin" if name == "-" else name
        for action in command._actions
        if action.metavar in _PATHS and action.dest not in _OUTPUTS
        if (given := getattr(args, action.dest, None))
        for name in (given if isinstance(given, list) else [given])
    ]
    outputs = {flag: vars(args).get(dest) for dest, flag in _OUTPUTS.items()}
    if any(action.metavar == "LABELS" for action in command._actions):
        outputs["--labels"] = args.labels
    outputs = {flag: name for flag, name in outputs.items() if name not in (None, "-")}
    for one, other in permutations(outputs.values(), 2):
        if path_of(one).is_relative_to(path_of(other)):
            raise InputError(f"{one} would be written twice. Give each output a place of its own.")
    tables = [Place(name) for name in inputs if is_database(name)]
    files = [*inputs, *(table.file for table in tables if table.file)]
    for flag, name in outputs.items():
        if is_database(name):
            if any(map((own := Place(str(name))).holds_rows_of, tables)):
                raise InputError(f"{own.name} is being read. Give {flag} another table.")
            continue
        out = Path(str(name))
        places = [out, *out.resolve().parents] if out.is_file() else [out] * out.is_dir()
        # Unlike `Path.exists`, this also takes a text that is too long to be a name.
        for source, place in product(filter(os.path.exists, files), places):
            if place.samefile(source):
                what = "is" if place is out else f"belongs to {source}, which is"
                raise InputError(f"{out} {what} being read. Give {flag} another name.")
