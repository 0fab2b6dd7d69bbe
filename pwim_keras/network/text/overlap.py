"""What two texts have in common before anything is learned: words, spellings, letters, numbers."""

from collections.abc import Callable

import tensorflow as tf

from pwim_keras.network.text.ngrams import marked, trigram_directions

Table = dict[str, tf.Tensor]

# The last axis of `matches`. The last is there for records alone.
MATCHES = ("same word", "spelling", "nearness of numbers", "same field")
# The last axis of `evidence`: how the other text matches a word, and then what kind of word it is.
# For records, a one-hot field follows.
MATCHED = (
    *("same word", "and the word before", "and the two before", "spelling", "nearness of numbers"),
    *(
        "same word in the same field",
        "letters in runs of 3",
        "letters in runs of 5",
        "all in those",
    ),
)
KINDS = ("IDF", "has a digit", "number", "code", "symbol", "letters / 8")
IDF = len(MATCHED)

_SPELLING_WIDTH, _LETTERS, _RUNS = 256, 32, (3, 5)
_NUMBER = r"[0-9]{1,30}(\.[0-9]+)?"
_HASH_BASE = 1_000_003


def sizes(fields: int) -> dict[str, int]:
    """The widths of `matches`, of `evidence`, and of one text's half of `coverage`."""
    own = fields if fields > 1 else 0
    return {
        "matches": len(MATCHES) - (not own),
        "evidence": len(MATCHED) + len(KINDS) + 1 + own,
        "coverage": (len(MATCHED) + 5) * (5 + own),
    }


def describe(words: tf.Tensor, idf: tf.Tensor) -> Table:
    """What `compare` needs to know of each distinct word. Row 0 has to be the empty word."""
    plain = _plain_numbers(words)
    letters = tf.strings.regex_replace(plain, r"[^\p{L}\p{N}]+", "")
    codes = marked(letters, _LETTERS)
    count = tf.minimum(tf.strings.length(letters, unit="UTF8_CHAR"), _LETTERS - 1)
    is_number = tf.strings.regex_full_match(plain, _NUMBER)
    has_digit = tf.strings.regex_full_match(letters, r".*\p{N}.*")
    flags = [has_digit, is_number, has_digit & ~is_number & (count >= 4), tf.equal(count, 0)]
    size = tf.cast(count, tf.float32)
    value = tf.strings.to_number(tf.where(is_number, plain, "0"))
    return {
        "identity": tf.unique(plain).idx,
        "spelling": trigram_directions(
            codes * tf.cast(count > 0, tf.int64)[:, None], _SPELLING_WIDTH
        ),
        "letters": codes,
        "letter_count": count,
        "log_value": tf.math.log(value + 0.01),
        "kinds": tf.stack([idf, *(tf.cast(flag, tf.float32) for flag in flags), size / 8], axis=1),
    }


def compare(table: Table, tokens: list[tf.Tensor], fields: list[tf.Tensor], count: int) -> Table:
    """The model's inputs for pairs of texts, given as rows of `table` and as fields out of `count`.

    The two texts lie side by side for as long as possible, which halves the number of ops.
    """
    widths = [tf.shape(side)[1] for side in tokens]
    rows, field = tf.concat(tokens, axis=1), tf.concat(fields, axis=1)  # (batch, m + n)
    real, kinds = tf.cast(rows > 0, tf.float32), tf.gather(table["kinds"], rows)

    def grid(values: tf.Tensor, combine: Callable[..., tf.Tensor]) -> tf.Tensor:
        return combine(values[:, : widths[0], None], values[:, None, widths[0] :])

    cells = grid(real, tf.multiply)
    same = tf.cast(grid(tf.gather(table["identity"], rows), tf.equal), tf.float32) * cells
    numbers = grid(kinds[..., KINDS.index("number")], tf.multiply)
    spellings = [tf.gather(table["spelling"], side) for side in tokens]
    # 15 is no misspelling of 150.
    alike = tf.maximum(same, tf.matmul(*spellings, transpose_b=True) * (1 - numbers))
    near = numbers * tf.exp(-2 * tf.abs(grid(tf.gather(table["log_value"], rows), tf.subtract)))
    matches, in_place = [same, alike, near], same
    if count > 1:
        one_field = tf.cast(grid(field, tf.equal), tf.float32) * cells
        near, in_place = near * one_field, same * one_field
        matches = [same, alike, near, one_field]

    two = same * _diagonally_before(same)
    grids = tf.stack([same, two, same * _diagonally_before(two), alike, near, in_place], axis=1)
    best = tf.concat([tf.reduce_max(grids, axis=3), tf.reduce_max(grids, axis=2)], axis=2)
    runs = tf.maximum(_share_in_runs(table, rows, widths[0]), best[:, :1])
    matched = tf.concat([best, runs, tf.floor(runs[:, 1:] + 1e-3)], axis=1)  # (batch, 9, m + n)

    second = tf.cast(tf.range(tf.shape(rows)[1]) >= widths[0], tf.float32)
    sides = tf.stack([1 - second, second], axis=1) * real[..., None]  # (batch, m + n, 2)
    lengths = tf.reduce_sum(sides, axis=1, keepdims=True)
    place = tf.reduce_sum(sides * tf.cumsum(sides, axis=1) / tf.maximum(lengths, 1), -1, True)
    one_hot = [tf.one_hot(field, count)] if count > 1 else []
    evidence = tf.concat([tf.transpose(matched, [0, 2, 1]), kinds, place, *one_hot], axis=-1)
    evidence_a, evidence_b = tf.split(evidence * real[..., None], widths, axis=1)
    diagonal = tf.reduce_sum(tf.linalg.diag_part(in_place), axis=1, keepdims=True)
    return {
        "matches": tf.stack(matches, axis=-1),
        "evidence_a": evidence_a,
        "evidence_b": evidence_b,
        "coverage": _coverage(matched, kinds, one_hot, sides),
        "is_copy": tf.cast(diagonal >= tf.maximum(tf.reduce_max(lengths, axis=2), 1), tf.float32),
    }


def _plain_numbers(words: tf.Tensor) -> tf.Tensor:
    """1,200.50 and 1.200,5 both become 1200.5, and 7.0 becomes 7."""
    rows = tf.where(tf.strings.regex_full_match(words, "[0-9]+[.,][0-9.,]+"))
    some = tf.gather_nd(words, rows)
    for form, mark in (
        (r"[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?", ","),
        (r"[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+|\.[0-9]{3})", r"\."),
    ):
        grouped = tf.strings.regex_full_match(some, form)
        some = tf.where(grouped, tf.strings.regex_replace(some, mark, ""), some)
    some = tf.strings.regex_replace(some, "^([0-9]+)[.,]([0-9]*[1-9])?0*$", r"\1.\2")
    return tf.tensor_scatter_nd_update(words, rows, tf.strings.regex_replace(some, r"\.$", ""))


def _diagonally_before(grid: tf.Tensor) -> tf.Tensor:
    return tf.pad(grid, [[0, 0], [1, 0], [1, 0]])[:, :-1, :-1]


def _share_in_runs(table: Table, rows: tf.Tensor, m: tf.Tensor) -> tf.Tensor:
    """The share of each word's letters in a run that the other text has: `(batch, 2, m + n)`.

    Runs pass over spaces and punctuation, so they join "PS-LX350H" to "PSLX350H", and a hashtag to
    the words that it was made of.
    """
    flat, width = tf.reshape(rows, [-1]), tf.shape(rows)[1]
    counts = tf.gather(table["letter_count"], flat)
    starts = flat * tf.shape(table["letters"])[1] + 1
    places = tf.raw_ops.RaggedRange(starts=starts, limits=starts + counts, deltas=1)
    letters = tf.gather(tf.reshape(table["letters"], [-1]), places.rt_dense_values)
    word = _owners(places.rt_nested_splits)
    text = tf.cast(2 * (word // width) + tf.cast(word % width >= m, tf.int32), tf.int64)
    longest, total = max(_RUNS), tf.size(letters)
    ahead, later_text = tf.pad(letters, [[0, longest]]), tf.pad(text + 1, [[0, longest]]) - 1

    keys, whole, key = [], [], text // 2  # so that only the two texts of one pair can share a key
    for step in range(longest):
        key = key * _HASH_BASE + ahead[step : step + total]  # wraps around, as a hash may
        if step + 1 in _RUNS:
            keys.append(key)
            whole.append(tf.equal(later_text[step : step + total], text))
    distinct, ids = tf.unique(tf.concat(keys, axis=0))
    usable = tf.cast(tf.concat(whole, axis=0), tf.int32)
    side = tf.tile(tf.cast(text % 2, tf.int32), [len(_RUNS)])
    seen = tf.math.unsorted_segment_sum(usable, 2 * ids + side, 2 * tf.size(distinct))
    found = tf.reshape(usable * tf.sign(tf.gather(seen, 2 * ids + 1 - side)), [len(_RUNS), -1])
    so_far = tf.cumsum(tf.pad(found, [[0, 0], [longest, 0]]), axis=1)
    covered = [
        so_far[row, longest:] > so_far[row, longest - run : -run] for row, run in enumerate(_RUNS)
    ]
    sums = tf.math.unsorted_segment_sum(
        tf.cast(tf.stack(covered, axis=1), tf.float32), word, tf.size(flat)
    )
    shares = sums / tf.cast(tf.maximum(counts, 1), tf.float32)[:, None]
    return tf.transpose(tf.reshape(shares, [-1, width, len(_RUNS)]), [0, 2, 1])


def _owners(splits: tf.Tensor) -> tf.Tensor:
    """The row of each value of a ragged tensor, in fewer ops than `value_rowids`."""
    splits = tf.cast(splits, tf.int32)
    steps = tf.math.unsorted_segment_sum(tf.ones_like(splits[1:]), splits[1:], splits[-1] + 1)
    return tf.cumsum(steps)[:-1]


def _coverage(
    matched: tf.Tensor, kinds: tf.Tensor, one_hot: list[tf.Tensor], sides: tf.Tensor
) -> tf.Tensor:
    """For each text, how much of it is matched in each way: `(batch, 2, coverage)`.

    Words count alike, by IDF, by length, if they have a digit, if they are a code, and by IDF
    within each field. Shares come first, and then the logarithms of amounts: in all, matched, and
    not.
    """
    by = [KINDS.index(name) for name in ("IDF", "letters / 8", "has a digit", "code")]
    idf = kinds[..., :1]
    weights = [tf.ones_like(idf), tf.gather(kinds, by, axis=2), *(idf * each for each in one_hot)]
    weighted = tf.concat(weights, axis=-1)[:, None] * tf.transpose(sides, [0, 2, 1])[..., None]
    sums, totals = tf.matmul(matched[:, None], weighted), tf.reduce_sum(weighted, 2, keepdims=True)
    exactly = tf.gather(sums, [0, len(MATCHED) - 1], axis=2)
    amounts = tf.math.log1p(tf.concat([totals, exactly, tf.nn.relu(totals - exactly)], axis=2))
    both = tf.concat([sums / (totals + 0.05), amounts / 2], axis=2)
    return tf.reshape(both, [-1, 2, (len(MATCHED) + 5) * weighted.shape[-1]])
