"""The month names and the romanised letters that ship in the package.

They are Babel's (BSD) and AnyAscii's (ISC). Stored runs read by them, so they are kept as a file.
"""

import json
import unicodedata
from pathlib import Path

from anyascii import anyascii
from babel.dates import get_month_names

from pwim_keras.fields.respellings import bare

# Where two languages spell different months alike, the earlier wins.
_LANGUAGES = "en de fr es it pt nl sv da nb pl cs sk ro hu tr fi ru uk bg el id ms ar he hi"
_LAST_LETTER = 0xD7A3  # of Hangul


def write_tables(file: Path) -> None:
    month_of: dict[str, int] = {}
    for language in _LANGUAGES.split():
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for month, name in get_month_names(width, context, language).items():
                    month_of.setdefault(bare(name).rstrip("."), month)
    words = sorted(
        name for name in month_of if all(unicodedata.category(c)[0] in "LM" for c in name)
    )
    tables = {
        "months": [[name for name in words if month_of[name] == at] for at in range(1, 13)],
        "letters": "\t".join(anyascii(chr(at)).lower() for at in range(128, _LAST_LETTER + 1)),
    }
    file.write_text(json.dumps(tables, ensure_ascii=False) + "\n", "utf-8")
