"""One spelling for each value of a field, by its kind, and the number that it stands for."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf
import tensorflow_text as tf_text

from pwim_keras.fields import respellings
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.kinds import KINDS
from pwim_keras.fields.respellings import MONTHS, Reading, Rules
from pwim_keras.lexical.token_rules import RESPELLINGS, UNSPACED_CHARACTER

_Read = tuple[tf.Tensor, tf.Tensor]

_PLAIN_LETTERS = (("ø", "o"), ("ł", "l"), ("[đð]", "d"), ("æ", "ae"), ("œ", "oe"))
_NOT_WORD = r"[^\p{L}\p{N}\p{M}]+"
# Each ends as "=year month day", and then 1 if the month and the day may be the other way round.
_DATES = (
    (r"^(\d{4})(\d\d)(\d\d)$", r"=\1 \2 \3 0"),
    (r"^(\d{4}) m?(\d\d?) (\d\d?)$", r"=\1 \2 \3 0"),
    (r"^(\d\d?) m(\d\d?) (\d{2,4})$", r"=\3 \2 \1 0"),
    (r"^m(\d\d?) (\d\d?) (\d{2,4})$", r"=\3 \1 \2 0"),
    (r"^(\d\d?) (\d\d?) (\d{2,4})$", r"=\3 \2 \1 1"),
)
# Of a phone that is read as typed: too few digits to hold a country's code or a trunk prefix.
_PHONE_DIGITS = 9


class _Cells(NamedTuple):
    values: tf.Tensor
    day_first: tf.Tensor
    is_respelt: tf.Tensor


def canonical(values: tf.Tensor, field: tf.Tensor, facts: Facts) -> _Read:
    """Each value as words with single spaces, or empty; and as a number, or NaN: `(values, 2)`.

    The second number is a date's other reading, with its day and month swapped.
    """
    kinds, reading = tf.gather(facts.kinds, field), tf.gather(facts.reading, field)
    is_respelt = reading > int(Reading.AS_TYPED)
    folded = _folded(values, reading == int(Reading.ROMANISED))
    folded = _respelt(folded, is_respelt, respellings.of_digits())
    cells = _Cells(folded, tf.gather(facts.day_first, field), is_respelt)
    texts, numbers = tf.zeros_like(folded), _no_number(folded)
    readers: dict[tuple[str, ...], tuple[list[tuple[str, Rules]], Callable[[_Cells], _Read]]] = {
        ("name", "free text", "category", "e-mail"): (respellings.OF_WORDS, _words),
        ("code",): (respellings.OF_CODES, _code),
        ("phone",): (respellings.OF_PHONES, _phone),
        ("date",): (respellings.of_dates(), _date),
        ("amount", "coordinate"): (respellings.OF_AMOUNTS, _amount),
    }
    for names, (rules, read) in readers.items():
        rows = tf.where(tf.reduce_any(kinds[:, None] == list(map(KINDS.index, names)), axis=1))
        own = _Cells(*(tf.gather_nd(each, rows) for each in cells))
        text, number = read(own._replace(values=_respelt(own.values, own.is_respelt, rules)))
        texts = tf.tensor_scatter_nd_update(texts, rows, text)
        numbers = tf.tensor_scatter_nd_update(numbers, rows, number)
    return texts, numbers


def _respelt(values: tf.Tensor, wanted: tf.Tensor, steps: list[tuple[str, Rules]]) -> tf.Tensor:
    for fitting, rules in steps:
        rows = tf.where(wanted & tf.strings.regex_full_match(values, fitting))
        some = _replaced(tf.gather_nd(values, rows), *rules)
        values = tf.tensor_scatter_nd_update(values, rows, some)
    return values


def _romanised(values: tf.Tensor) -> tf.Tensor:
    letters = [*map(chr, range(128)), *respellings.tables()["letters"].split("\t"), " "]
    codes = tf.strings.unicode_decode(tf_text.normalize_utf8(values, "NFKC"), "UTF-8")
    return tf.strings.reduce_join(tf.gather(letters, tf.minimum(codes, len(letters) - 1)), axis=1)


def _folded(values: tf.Tensor, is_romanised: tf.Tensor) -> tf.Tensor:
    valid = tf.strings.unicode_transcode(
        values, "UTF-8", "UTF-8", replacement_char=ord(" "), replace_control_characters=True
    )
    rows = tf.where(is_romanised)
    valid = tf.tensor_scatter_nd_update(valid, rows, _romanised(tf.gather_nd(valid, rows)))
    rows = tf.where(~tf.strings.regex_full_match(valid, "[ -~]*"))
    some = _replaced(tf_text.case_fold_utf8(tf.gather_nd(valid, rows)), *RESPELLINGS)
    some = _replaced(tf_text.normalize_utf8(some, "NFD"), ("[\u0300-\u036f]", ""))
    some = _replaced(
        tf_text.normalize_utf8(some, "NFC"),
        *_PLAIN_LETTERS,
        ("[‘’ʼ]", "'"),
        ("[‐‑–−]", "-"),
        (UNSPACED_CHARACTER, r" \0 "),
    )
    return tf.strings.strip(tf.tensor_scatter_nd_update(tf.strings.lower(valid), rows, some))


def _words(cells: _Cells) -> _Read:
    # O'Brien and PS-LX350H are one word each.
    joined = _replaced(cells.values, (r"'|([a-z0-9])[-./]([a-z]*\d)", r"\1\2"), (_NOT_WORD, " "))
    return tf.strings.strip(joined), _no_number(joined)


def _code(cells: _Cells) -> _Read:
    """A spreadsheet drops leading zeros, and a data frame adds ".0"."""
    bare = _replaced(cells.values, (rf"\.0$|{_NOT_WORD}", ""), ("^0+", ""))
    return bare, _number(bare)


def _phone(cells: _Cells) -> _Read:
    digits = _replaced(cells.values, (r"(x|ext\.?) ?\d+$|\.0$|\D", ""), ("^0+", ""))
    last = _replaced(digits, (rf"^\d*?(\d{{0,{_PHONE_DIGITS}}})$", r"\1"))
    return tf.where(cells.is_respelt, digits, last), _no_number(digits)


def _amount(cells: _Cells) -> _Read:
    """A comma is a decimal mark, unless a point or exactly three digits follow it."""
    bare = _replaced(cells.values, (r"^[^\d.,-]+|[^\d]+$|[ ']", ""))
    has_comma = tf.strings.regex_full_match(bare, r".*,(\d\d?|\d{4,})|.*\..*,\d+|-?0,\d+")
    bare = tf.where(has_comma, _replaced(bare, (r"\.", ""), (",", ".")), _replaced(bare, (",", "")))
    bare = _replaced(bare, (r"(\.\d*?)0+$", r"\1"), (r"\.$", ""))
    unit = _replaced(cells.values, (respellings.UNIT_OF_AMOUNT, r"\1"))
    return tf.where(cells.is_respelt, bare + unit, bare), _number(bare)


def _date(cells: _Cells) -> _Read:
    values, day_first, _ = cells
    time = _replaced(values, (r"^.*?[ t](\d\d?):(\d\d).*$|^.*$", r"\1\2"), ("^0+", ""))
    marked = _replaced(
        values,
        (r"[ t]\d\d?:\d\d.*$|(\d)(st|nd|rd|th)\b", r"\1"),
        *((f"{name}[a-z]*", f" m{number} ") for number, name in enumerate(MONTHS, 1)),
        (_NOT_WORD, " "),
        ("^ | $", ""),
        *_DATES,
    )
    is_date = tf.strings.regex_full_match(marked, "=.*")
    parts = tf.strings.split(tf.where(is_date, _replaced(marked, ("=", "")), "0 0 0 0"))
    numbers = tf.reshape(tf.strings.to_number(parts.flat_values, tf.int32), [-1, 4])
    year, month, day, is_unclear = tf.unstack(numbers, axis=1)
    year += tf.where(year < 40, 2000, tf.where(year < 100, 1900, 0))
    swapped = (is_unclear > 0) & (day <= 12) & ((month > 12) | (day_first == 0))
    month, day = tf.where(swapped, day, month), tf.where(swapped, month, day)
    text = tf.strings.as_string(year * 10000 + month * 100 + day) + time
    # Months of 31 days keep the order of dates, and nearly their distance.
    days = tf.cast(
        year[:, None] * 372 + tf.stack([month * 31 + day, day * 31 + month], 1), "double"
    )
    digits = _replaced(values, (r"\D", ""))
    return tf.where(is_date, text, digits), tf.where(is_date[:, None], days, _no_number(values))


def _number(texts: tf.Tensor) -> tf.Tensor:
    is_number = tf.strings.regex_full_match(texts, r"-?(\d{1,15}(\.\d{1,15})?|\.\d{1,15})")
    number = tf.strings.to_number(tf.where(is_number, texts, "nan"), tf.float64)
    return tf.stack([number, number], axis=1)


def _no_number(values: tf.Tensor) -> tf.Tensor:
    return tf.fill([tf.size(values), 2], tf.constant(float("nan"), tf.float64))


def _replaced(texts: tf.Tensor, *rules: tuple[str, str]) -> tf.Tensor:
    for pattern, replacement in rules:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts
