"""A backbone's word pieces as the second release found them: word by word, and in lower case."""

from collections.abc import Callable, Sequence

import tensorflow as tf
import tensorflow_text as tf_text

from pwim_keras.lexical.token_rules import UNSPACED_CHARACTER

_LONGEST_PIECE, _PIECES_A_PART, _PIECES_A_WORD, _PIECES_A_TEXT = 20, 8, 12, 254
# As the lookup gives it: a piece's id plus one, and 0 for a string that is no piece.
_Lookup = Callable[[tf.Tensor], tf.Tensor]


def describe(words: tf.Tensor, lookup: _Lookup, pieces: Sequence[str]) -> tf.Tensor:
    """Each word's pieces, as ids plus one and padded with 0, by BERT's rules for uncased text."""
    bare = tf.strings.regex_replace(tf_text.normalize_utf8(words, "NFD"), r"\p{Mn}", "")
    parts = tf.strings.split(
        tf.strings.regex_replace(bare, rf"[\p{{P}}!-/:-@\[-`{{-~]|{UNSPACED_CHARACTER}", r" \0 ")
    )
    rest, found, sizes = parts.flat_values, [], tf.range(1, _LONGEST_PIECE + 1)
    for step in range(_PIECES_A_PART):  # each takes the longest piece that starts the rest
        length = tf.strings.length(rest, unit="UTF8_CHAR")
        counts = tf.minimum(sizes, length[:, None])
        copies = tf.broadcast_to(rest[:, None], tf.shape(counts))
        starts = tf.strings.substr(copies, tf.zeros_like(counts), counts, unit="UTF8_CHAR")
        ids = tf.cast(lookup("##" + starts if step else starts), tf.int32) * tf.sign(counts)
        taken = tf.reduce_max(counts * tf.sign(ids), axis=1)
        piece = tf.reduce_max(ids * tf.cast(tf.equal(counts, taken[:, None]), tf.int32), axis=1)
        unknown = (length > 0) & tf.equal(taken, 0)
        found.append(tf.where(unknown, pieces.index("[UNK]") + 1, piece))
        taken = tf.where(unknown, length, taken)
        # A space is added because `substr` refuses to start at a string's very end.
        rest = tf.strings.substr(rest + " ", taken, length - taken, unit="UTF8_CHAR")
    ids = tf.stack(found, axis=1)
    return _rows(ids, parts.value_rowids(), tf.size(words, tf.int64))[0][:, :_PIECES_A_WORD]


def of_texts(table: tf.Tensor, tokens: tf.Tensor, pieces: Sequence[str]) -> dict[str, tf.Tensor]:
    """`pieces` between [CLS] and [SEP], and for each the place of its word from 1, else 0."""
    texts, width = tf.shape(tokens, tf.int64)[0], tf.shape(tokens, tf.int64)[1]
    ids, word = _rows(
        tf.gather(table, tf.reshape(tokens, [-1])), tf.range(texts * width) // width, texts
    )
    ids, word = ids[:, :_PIECES_A_TEXT], tf.cast(word[:, :_PIECES_A_TEXT] % width, tf.int32)
    real, ends = tf.sign(ids), [[0, 0], [1, 1]]
    first, last = (pieces.index(name) + 1 for name in ("[CLS]", "[SEP]"))
    places = tf.range(tf.shape(ids)[1] + 2)
    marks = first * tf.cast(tf.equal(places, 0), tf.int32) + last * tf.cast(
        tf.equal(places, tf.reduce_sum(real, axis=1, keepdims=True) + 1), tf.int32
    )
    return {"pieces": tf.pad(ids, ends) + marks, "piece_words": tf.pad((word + 1) * real, ends)}


def _rows(ids: tf.Tensor, owners: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The ids above 0 of each owner's rows, end to end, and the row that each came from."""
    places = tf.where(ids > 0)
    ragged = tf.RaggedTensor.from_value_rowids(
        tf.gather_nd(ids, places), tf.gather(owners, places[:, 0]), count, validate=False
    )
    return ragged.to_tensor(), ragged.with_values(places[:, 0]).to_tensor()
