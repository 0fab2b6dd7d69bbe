"""`python -m pwim_keras`, the same as `pwim`."""

import sys

from pwim_keras.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
