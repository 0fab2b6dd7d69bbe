"""Bounds on what a file may hold, so that a damaged one is refused before it fills the memory."""

import re
from itertools import accumulate

from pwim_keras.errors import InputError

MAX_CELL_CHARACTERS = 1_000_000
MAX_ROW_CHARACTERS = 16_000_000
MAX_COLUMNS = 2_000
MAX_JSON_DEPTH = 64
# These are held in memory whole.
MAX_JSON_DOCUMENT_BYTES = 128 * 2**20
MAX_SHEET_CELLS = 20_000_000

# Text packs about 3 to 1, and a table of repeated texts about 20 to 1.
MAX_PACKING_RATIO = 100
ALWAYS_UNPACKED_BYTES = 256 * 2**20
# Only one byte or one tiny row, over and over, takes gzip this far; that is refused sooner.
MAX_GZIP_RATIO = 500
ALWAYS_GUNZIPPED_BYTES = 16 * 2**20

# A string that is never closed counts too, or each quote inside it would start another scan.
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


def check_gunzipped_size(name: str, packed: int, unpacked: int) -> None:
    cure = "If that is right, gunzip it."
    if unpacked > max(ALWAYS_GUNZIPPED_BYTES, MAX_GZIP_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than {MAX_GZIP_RATIO} times its size, which is the limit. "
            + cure
        )
    check_unpacked_size(name, packed, unpacked, cure)


def check_unpacked_size(name: str, packed: int, unpacked: int, cure: str) -> None:
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than {ALWAYS_UNPACKED_BYTES >> 20} MiB and more than "
            f"{MAX_PACKING_RATIO} times its size, which is the limit. {cure}"
        )


def check_width(where: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{where} has more than {MAX_COLUMNS:,} columns, which is the limit. "
            "Keep only the columns that you need."
        )


def check_json_depth(where: str, source: str) -> None:
    """Before parsing: `json` recurses to Python's limit, where any finalizer that runs fails."""
    if source.count("[") + source.count("{") > MAX_JSON_DEPTH:
        brackets = re.finditer(r"[][{}]", _JSON_STRING.sub("", source))
        if MAX_JSON_DEPTH + 1 in accumulate(1 if mark[0] in "[{" else -1 for mark in brackets):
            raise InputError(
                f"{where} nests JSON more than {MAX_JSON_DEPTH} deep, which is the limit. "
                "Keep one flat object a row."
            )


def empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Give a file that has rows.")


def cell_too_long(where: str) -> InputError:
    return InputError(
        f"{where} has a cell of more than {MAX_CELL_CHARACTERS:,} characters, which is the limit. "
        "Shorten or remove it."
    )
