"""Train the network that ships in the package, on generated tables and public lists alone.

pip install '.[start]' && python -m start
"""

import argparse
from pathlib import Path

from pwim_keras import runs
from pwim_keras.fields.model import START
from start.train import trained


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m start", description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=START, help="default: the file in the package")
    add("--tables", type=int, default=600, help="generated for each judge")
    add("--steps", type=int, default=16_000, help="of a judge's last and longest training")
    add("--spelling-steps", type=int, default=4000, help="with 0, only equal words are alike")
    args = parser.parse_args(argv)
    runs.write_arrays(args.out, trained(args.tables, args.steps, args.spelling_steps).arrays())


if __name__ == "__main__":
    main()
