"""Files of word vectors in the text format of GloVe and fastText."""

import gzip
from collections.abc import Iterator
from pathlib import Path

from pwim_keras.errors import InputError


def vector_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for number, raw in enumerate(file, start=1):
                line = raw.removeprefix(b"\xef\xbb\xbf").rstrip().replace(b"\t", b" ")
                # fastText starts with a line of two counts.
                is_header = number == 1 and line.count(b" ") == 1 and line.split()[0].isdigit()
                if line and not is_header:
                    yield number, line
    except (OSError, EOFError) as error:
        raise InputError(f"cannot read the word vectors {path}: {error}.") from None


def vector_width(path: Path) -> int:
    _, first = next(vector_lines(path), (0, b""))
    if b" " not in first:
        raise InputError(f"{path} holds no word vectors in GloVe's or fastText's text format.")
    return first.count(b" ")
