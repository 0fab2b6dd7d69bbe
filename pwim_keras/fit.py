"""`python -m pwim_keras.fit`, the same as `pwim fit`."""

import sys

from pwim_keras.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["fit", *sys.argv[1:]]))
