"""Raw records to their distinct values, with each one's words and trigrams and how rare they are.

A list of items for each value or record is kept end to end, with `*_starts` to say where each list
begins.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import tensorflow as tf

from pwim_keras.data.records import BETWEEN_FIELDS
from pwim_keras.fields.canonical import canonical
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.kinds import KINDS
from pwim_keras.fields.respellings import FILLERS
from pwim_keras.tables.composites import SECOND_VALUE

Tensors = dict[str, tf.Tensor]

# Of a value, these many bytes are read, and among its words these many of the rarest are aligned.
MOST_BYTES, _MOST_WORDS = 4096, 32
# The character network knows Latin, Greek and Cyrillic.
KNOWN_CHARACTERS, WORD_CHARACTERS = 0x530, 20
_HASHES, FIELDS, SORTS = 2**44, 2**12, 3
# A value that two rows share is counted twice, so no value is rarer than that.
LEAST_COUNT = 2.0
_WORDS_AT_ONCE, _PARTS = 2048, (r"\d+", r"\D+")


class Sort(IntEnum):
    """What a term is of."""

    VALUE, TRIGRAM, WORD = range(3)


class Parsed(NamedTuple):
    """The distinct values of some records, as tensors or arrays."""

    of_record: Any  # (records, fields): places among the values
    field: Any
    text: Any  # in its one spelling
    squeezed: Any  # without spaces
    term: Any
    present: Any  # neither empty nor a placeholder
    numbers: Any  # (values, 2), as `canonical` gives them
    rank: Any  # the share of its field's numbers that lie below it
    cut: Any
    codes: Any  # the code points of `squeezed`
    code_starts: Any
    gram_term: Any  # of each value's distinct trigrams
    gram_owner: Any
    gram_has_digit: Any
    spellings: Any  # the distinct words of all values
    word: Any  # of each value's distinct words: its place in `spellings`
    word_term: Any
    word_owner: Any
    word_leads: Any


class Values(NamedTuple):
    """What comparisons need of `Parsed`, with term frequencies. Row 0 of words is padding."""

    of_record: tf.Tensor
    squeezed: tf.Tensor
    term: tf.Tensor
    present: tf.Tensor
    numbers: tf.Tensor
    rank: tf.Tensor
    cut: tf.Tensor
    codes: tf.Tensor
    code_starts: tf.Tensor
    gram_term: tf.Tensor
    parts: tf.Tensor  # (values, 2): hashes of all but its digits, and of those; 0 for nothing
    log_frequency: tf.Tensor
    rarity: tf.Tensor  # minus the logarithm of the share of rows that hold the value
    gram_starts: tf.Tensor
    gram_weight: tf.Tensor  # (grams, 2): the square of its rarity; and again, if it has a digit
    gram_total: tf.Tensor  # (values, 2)
    words: tf.Tensor  # of each record: rows of the next two
    word_facts: tf.Tensor  # rarity, log frequency, has a digit, comes first, is a filler, length
    word_ids: tf.Tensor  # spelling, field, first letter, is an initial
    word_starts: tf.Tensor
    vectors: tf.Tensor  # of the spellings


def parsed(texts: tf.Tensor, facts: Facts) -> Parsed:
    count = tf.size(facts.kinds)
    cells = _cells(texts, count)
    whole = tf.cast(tf.strings.to_hash_bucket_fast(cells, _HASHES), tf.int64)
    distinct, of_record = tf.unique(tf.reshape(_term(whole, tf.range(count), Sort.VALUE), [-1]))
    first = tf.math.unsorted_segment_min(tf.range(tf.size(cells)), of_record, tf.size(distinct))
    raw, field = tf.gather(tf.reshape(cells, [-1]), first), first % count
    kinds = tf.gather(facts.kinds, field)
    text, numbers = canonical(tf.strings.substr(raw, 0, MOST_BYTES), field, facts)
    text = tf.where(tf.gather(facts.used, field) > 0, text, "")
    squeezed = tf.strings.regex_replace(text, " ", "")
    cut = (tf.strings.length(raw) > MOST_BYTES) & (text != "")
    # A value that was not read to its end equals only its very copy.
    term = tf.where(cut, distinct, _term(_hashed(squeezed), field, Sort.VALUE))
    present = (squeezed != "") & (_frequency(term, facts) > 0)  # a placeholder's count is 0

    starts, codes = tf.raw_ops.UnicodeDecode(
        input=squeezed, input_encoding="UTF-8", Tsplits=tf.int32
    )
    owner = tf.ragged.row_splits_to_segment_ids(starts, out_type=tf.int32)
    wide = tf.cast(codes, tf.int64)
    before, after = (
        tf.where(tf.roll(owner, step, 0) == owner, tf.roll(wide, step, 0), 0) for step in (1, -1)
    )
    # Rolling joins the two ends, which would make a lone value differ from one among others.
    places = tf.range(tf.size(owner))
    before = tf.where(places > 0, before, 0)
    after = tf.where(places < tf.size(owner) - 1, after, 0)
    grams, gram_owner, first = _once((before * 2003 + wide) * 1_000_003 + after, owner)
    near = tf.gather(tf.stack([before, wide, after], axis=1), first)
    has_digit = tf.reduce_any((near >= ord("0")) & (near <= ord("9")), axis=1)

    found = tf.raw_ops.StringSplitV2(
        input=tf.where(kinds <= KINDS.index("e-mail"), text, ""), sep=""
    )
    spellings, word = tf.unique(found.values)
    word, word_owner, first = _once(word, tf.cast(found.indices[:, 0], tf.int32))
    return Parsed(
        of_record=tf.reshape(of_record, [-1, count]),
        field=field,
        text=text,
        squeezed=squeezed,
        term=term,
        present=present,
        numbers=numbers,
        rank=_ranks(numbers[:, 0], field, facts.quantiles),
        cut=cut,
        codes=codes,
        code_starts=starts,
        gram_term=_term(grams, tf.gather(field, gram_owner), Sort.TRIGRAM),
        gram_owner=gram_owner,
        gram_has_digit=tf.cast(has_digit, tf.float32),
        spellings=spellings,
        word=tf.cast(word, tf.int32),
        word_term=_term(
            tf.gather(_hashed(spellings), word), tf.gather(field, word_owner), Sort.WORD
        ),
        word_owner=word_owner,
        word_leads=tf.gather(found.indices[:, 1], first) == 0,
    )


def counted(values: Parsed, facts: Facts, encoder: Callable[[tf.Tensor], tf.Tensor]) -> Values:
    field, size = values.field, tf.size(values.field)
    filled = tf.math.log(tf.gather(facts.filled, field) + LEAST_COUNT + 1)
    present = values.present
    log_count, gram_count, word_count = (
        tf.math.log(tf.maximum(_frequency(terms, facts), LEAST_COUNT))
        for terms in (values.term, values.gram_term, values.word_term)
    )
    gram_owner = values.gram_owner
    gram_weight = tf.square(tf.gather(filled, gram_owner) - gram_count)
    # Those with a digit count apart as well, since a product's code may be spaced in any way.
    gram_weight = tf.stack([gram_weight, gram_weight * values.gram_has_digit], axis=1)

    owner = values.word_owner
    order = tf.argsort(tf.cast(owner, tf.float64) * 64 + tf.cast(word_count, "double"), stable=True)
    rank = tf.range(tf.size(owner)) - tf.gather(_starts(owner, size), owner)
    kept = tf.boolean_mask(order, (rank < _MOST_WORDS) & tf.gather(present, owner))
    owner, word_count = tf.gather(owner, kept), tf.gather(word_count, kept)
    of_record = values.of_record
    words, slot = listed(_starts(owner, size), tf.reshape(of_record, [-1]))
    spelling = tf.gather(values.word, kept)
    letters = _letters(values.spellings)
    has_digit = tf.strings.regex_full_match(values.spellings, r".*\p{N}.*")
    is_filler = tf.strings.regex_full_match(values.spellings, FILLERS)
    word_facts = [
        tf.gather(filled, owner) - word_count,
        word_count,
        tf.cast(tf.gather(has_digit, spelling), tf.float32),
        tf.cast(tf.gather(values.word_leads, kept), tf.float32),
        tf.cast(tf.gather(is_filler, spelling), tf.float32),
        tf.gather(tf.reduce_sum(tf.cast(letters > 0, tf.float32), axis=1), spelling),
    ]
    is_initial = (letters[:, 1] == 0) & (letters[:, 0] < KNOWN_CHARACTERS) & ~has_digit
    word_ids = [
        spelling,
        tf.gather(field, owner),
        tf.gather(letters[:, 0], spelling),
        tf.cast(tf.gather(is_initial, spelling), tf.int32),
    ]
    fields = tf.shape(of_record)[1]
    parts = tf.stack([tf.strings.regex_replace(values.squeezed, own, "") for own in _PARTS], 1)
    return Values(
        **{name: getattr(values, name) for name in Values._fields if name in Parsed._fields},
        parts=tf.where(parts == "", tf.constant(0, tf.int64), _hashed(parts) + 1),
        log_frequency=log_count,
        rarity=tf.where(present, filled - log_count, 0.0),
        gram_starts=_starts(gram_owner, size),
        gram_weight=gram_weight,
        gram_total=tf.math.unsorted_segment_sum(gram_weight, gram_owner, size),
        words=tf.pad(words + 1, [[1, 0]]),
        word_facts=tf.pad(tf.stack(word_facts, axis=1), [[1, 0], [0, 0]]),
        word_ids=tf.pad(tf.stack(word_ids, axis=1), [[1, 0], [0, 0]], constant_values=-1),
        word_starts=_starts(slot // fields, tf.shape(of_record)[0]),
        vectors=_vectors(values.spellings, letters, encoder),
    )


def typed_words(texts: tf.Tensor, facts: Facts, encoder: Callable, width: int) -> Tensors:
    """For showing: the first `width` words of each text as typed, with what each is read as."""
    cells = tf.strings.substr(_cells(texts, tf.size(facts.kinds)), 0, MOST_BYTES)
    cells = tf.strings.unicode_transcode(cells, "UTF-8", "UTF-8", replace_control_characters=True)
    nested = tf.strings.split(cells)  # (texts, fields, words)
    words, field = nested.flat_values, tf.cast(nested.values.value_rowids(), tf.int32)
    field %= tf.size(facts.kinds)
    text, _ = canonical(words, field, facts)
    text = tf.strings.regex_replace(text, " ", "")
    places = nested.with_flat_values(tf.range(tf.size(words)) + 1).merge_dims(1, 2)
    places = places.to_tensor(shape=[None, width])
    own = {"typed": words, "read": text, "field": field}
    found = {
        name: tf.gather(
            tf.pad(each, [[1, 0]], constant_values=0 if name == "field" else ""), places
        )
        for name, each in own.items()
    }
    return found | {"vectors": tf.gather(_vectors(text, _letters(text), encoder), places)}


def listed(starts: tf.Tensor, owners: tf.Tensor, most: int | None = None) -> list[tf.Tensor]:
    """The places of these owners' items, end to end; and each one's position in `owners`."""
    first, last = tf.gather(starts, owners), tf.gather(starts, owners + 1)
    last = last if most is None else tf.minimum(last, first + most)
    splits, places = tf.raw_ops.RaggedRange(starts=first, limits=last, deltas=1, Tsplits=tf.int32)
    steps = tf.math.unsorted_segment_sum(tf.ones_like(owners), splits[1:], tf.size(places) + 1)
    return [places, tf.cumsum(steps)[:-1]]


def _cells(texts: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Of a cell with two values, the first."""
    texts = tf.strings.regex_replace(texts, f"{SECOND_VALUE}[^{BETWEEN_FIELDS}]*", "")
    texts = tf.where(count > 1, texts, tf.strings.regex_replace(texts, BETWEEN_FIELDS, " "))
    return tf.strings.split(texts, BETWEEN_FIELDS).to_tensor(shape=tf.stack([-1, count]))


def _frequency(keys: tf.Tensor, facts: Facts) -> tf.Tensor:
    at = tf.searchsorted(facts.terms, keys)  # the last term is past every real one
    usual = tf.gather(tf.reshape(facts.usual_frequencies, [-1]), keys % (FIELDS * SORTS))
    return tf.where(
        tf.gather(facts.terms, at) == keys, tf.gather(facts.term_frequencies, at), usual
    )


def _vectors(words: tf.Tensor, letters: tf.Tensor, encoder: Callable) -> tf.Tensor:
    """Zero for what the network cannot judge: a number, an initial, or another script."""
    is_number = tf.strings.regex_full_match(words, r"\p{N}+")
    is_known = tf.reduce_all(letters < KNOWN_CHARACTERS, axis=1)
    rows = tf.where((letters[:, 1] > 0) & is_known & ~is_number)
    some = tf.gather_nd(letters, rows)
    # In parts, which stay in the cache.
    parts = tf.size(rows) // _WORDS_AT_ONCE + 1
    size = tf.size(rows) // parts + 1
    some = tf.pad(some, [[0, parts * size - tf.size(rows)], [0, 0]], constant_values=1)
    found = tf.map_fn(
        encoder, tf.reshape(some, [parts, size, WORD_CHARACTERS]), fn_output_signature=tf.float32
    )
    width = found.shape[-1]
    found = tf.reshape(found, [-1, width])[: tf.size(rows)]
    return tf.scatter_nd(tf.cast(rows + 1, tf.int32), found, [tf.size(words) + 1, width])


def _letters(words: tf.Tensor) -> tf.Tensor:
    starts = tf.strings.substr(words, 0, WORD_CHARACTERS, unit="UTF8_CHAR")
    return tf.strings.unicode_decode(starts, "UTF-8").to_tensor(shape=[None, WORD_CHARACTERS])


def _ranks(numbers: tf.Tensor, field: tf.Tensor, quantiles: tf.Tensor) -> tf.Tensor:
    """The share of its field's numbers that lie below each: a line through the quantiles."""
    count, flat = tf.shape(quantiles)[1], tf.reshape(quantiles, [-1])
    low = field * count
    for step in (32, 16, 8, 4, 2, 1):  # a binary search, each in its own field's row
        ahead = tf.minimum(low + step, field * count + count - 2)
        low = tf.where(tf.gather(flat, ahead) <= numbers, ahead, low)
    below, above = tf.gather(flat, low), tf.gather(flat, low + 1)
    part = tf.clip_by_value(tf.math.divide_no_nan(numbers - below, above - below), 0, 1)
    return (tf.cast(low % count, tf.float64) + part) / tf.cast(count - 1, tf.float64)


def _once(items: tf.Tensor, owner: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Each owner's distinct items, their owners, and where each first stood."""
    items = tf.cast(items, tf.int64) % 2**36
    keys, of_item = tf.unique(tf.cast(owner, tf.int64) * 2**36 + items)
    first = tf.math.unsorted_segment_min(tf.range(tf.size(items)), of_item, tf.size(keys))
    return keys % 2**36, tf.cast(keys // 2**36, tf.int32), first


def _starts(owner: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    return tf.pad(
        tf.cumsum(tf.math.unsorted_segment_sum(tf.ones_like(owner), owner, count)), [[1, 0]]
    )


def _hashed(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.to_hash_bucket_fast(texts, _HASHES)


def _term(hashes: tf.Tensor, field: tf.Tensor, sort: Sort) -> tf.Tensor:
    return (hashes * FIELDS + tf.cast(field, tf.int64)) * SORTS + int(sort)
