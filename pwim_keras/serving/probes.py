"""Requests that warm a server up and that check an export. None holds a user's text."""

from collections.abc import Sequence

import tensorflow as tf

from pwim_keras.data.records import Field, graph_names, input_names, source_inputs

_LONG = " ".join(f"word{number % 37} and more" for number in range(400))
PAIRS = [
    ("Can't log in to the app!! #help", "login fails on my phone 😡"),
    ("the train leaves at 10:30", "the train leaves at 10:30"),
    ("@anyone see https://example.com/a?b=1", "Ünïcödé naïve café"),
    ("明日は雨が降るでしょう", "พรุ่งนี้ฝนจะตก"),
    ("", "only one side has words"),
    ("", " "),
    ("a nul\0in the middle", "x" * 500),
    (_LONG, "word3 and more"),
    (_LONG, _LONG[::-1]),
]

Request = tuple[str, dict[str, list[bytes]]]


def probe_requests(fields: Sequence[Field] = ()) -> list[Request]:
    """Signature names with their inputs. The first is all of `PAIRS`, and `records` is last."""
    a, b = ([text.encode() for text in side] for side in zip(*PAIRS, strict=True))
    columns = [[text.encode() for text in column] for column in probe_columns(len(fields))]
    cells = dict(zip(input_names(fields), columns, strict=True))
    of_records = [("fields", {"ask": [b""]}), ("records", cells)] if fields else []
    return [
        ("serving_default", {"text_a": a, "text_b": b}),
        ("serving_default", {"text_a": a[:1], "text_b": b[:1]}),
        ("rank", {"query": a[:1], "candidates": b}),
        ("examples", {"examples": [_example(*pair) for pair in zip(a, b, strict=True)]}),
        ("align", {"text_a": a, "text_b": b}),
        *(
            (name, dict.fromkeys(graph_names("column", own), a))
            for name, (_, own) in source_inputs(fields).items()
        ),
        *of_records,
    ]


def probe_columns(fields: int) -> list[list[str]]:
    """The texts of `PAIRS`, moved along by one for each field: left records, then right ones."""
    sides = map(list, zip(*PAIRS, ("N/A", "12.50"), strict=True))
    return [side[at:] + side[:at] for side in sides for at in range(fields)]


def _example(text_a: bytes, text_b: bytes) -> bytes:
    example = tf.train.Example()
    example.features.feature["text_a"].bytes_list.value.append(text_a)
    example.features.feature["text_b"].bytes_list.value.append(text_b)
    return example.SerializeToString()
