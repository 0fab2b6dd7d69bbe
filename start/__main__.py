"""Train the network that ships in the package, on generated tables and public lists alone.

pip install '.[start]' && python -m start
"""

import argparse
import tempfile
from pathlib import Path

from pwim_keras import runs
from pwim_keras.fields.model import START
from start.train import trained


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m start", description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=START, help="default: the file in the package")
    add("--keep", type=Path, help="keep the prepared tables here, until the comparisons change")
    add("--tables", type=int, default=2800, help="to generate")
    add("--steps", type=int, default=44_000, help="of a judge's last and longest training")
    add("--spelling-steps", type=int, default=6000, help="0 keeps the shipped word vectors")
    add("--processes", type=int, default=2)
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := args.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        arrays = trained(args.tables, args.steps, args.spelling_steps, args.processes, folder)
    runs.write_arrays(args.out, arrays)


if __name__ == "__main__":
    main()
