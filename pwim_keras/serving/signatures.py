"""What an export answers to. These names and shapes are public."""

import json
from collections.abc import Callable
from typing import NamedTuple

import keras
import tensorflow as tf

from pwim_keras.data.records import BETWEEN_FIELDS, MISSING, graph_names, input_names, source_inputs
from pwim_keras.data.task import Task
from pwim_keras.evaluation.decision import Decision
from pwim_keras.runs.scorer import Scorer
from pwim_keras.tables.composites import EITHER, SECOND_VALUE, parts_of

Outputs = dict[str, tf.Tensor]

# Stands in for a feature that a tf.Example lacks. The tokenizer reads it as empty text.
_ABSENT = "\0"


class Signature(NamedTuple):
    """Every input is a vector of strings."""

    function: Callable[..., Outputs]
    inputs: tuple[str, ...]


def build_archive(scorer: Scorer) -> keras.export.ExportArchive:
    # Variables that only a `tf.Module` reaches load in Python, but not in the server's C++ loader.
    archive = keras.export.ExportArchive()
    for part in scorer.graph.prepare_export():
        archive.track(part)
    for name, (function, inputs) in _signatures(scorer).items():
        specs = [tf.TensorSpec([None], tf.string, name=each) for each in inputs]
        archive.add_endpoint(name, function, input_signature=specs)
    return archive


def _signatures(scorer: Scorer) -> dict[str, Signature]:
    strings, graph, fields = tf.TensorSpec([None], tf.string), scorer.graph, scorer.fields

    @tf.function(input_signature=[strings, strings], autograph=False)
    def score(text_a: tf.Tensor, text_b: tf.Tensor) -> Outputs:
        outputs = graph.score_pairs(text_a, text_b)
        return {**_decide(graph.task, scorer.decision, outputs["logits"]), "cut": outputs["cut"]}

    def pairs(text_a: tf.Tensor, text_b: tf.Tensor) -> Outputs:
        return score(_same_length(text_a, text_b), text_b)

    def rank(query: tf.Tensor, candidates: tf.Tensor) -> Outputs:
        query = _require(query, tf.equal(tf.size(query), 1), "query must hold one text, not", query)
        return score(query, candidates)

    def from_examples(examples: tf.Tensor) -> Outputs:
        text = tf.io.FixedLenFeature([], tf.string, default_value=_ABSENT)
        parsed = tf.io.parse_example(examples, {"text_a": text, "text_b": text})
        a, b = parsed["text_a"], parsed["text_b"]
        return {**score(a, b), "missing": tf.equal(a, _ABSENT) | tf.equal(b, _ABSENT)}

    def align(text_a: tf.Tensor, text_b: tf.Tensor) -> Outputs:
        return graph.partners(_same_length(text_a, text_b), text_b)

    def records(*columns: tf.Tensor) -> Outputs:
        sizes = tf.stack(list(map(tf.size, columns)))
        message = "every field must hold the same number of values, not"
        first = _require(columns[0], tf.reduce_all(tf.equal(sizes, sizes[0])), message, *columns)
        cells = [
            tf.strings.regex_replace(each, BETWEEN_FIELDS, " ") for each in (first, *columns[1:])
        ]
        cells = [tf.strings.regex_replace(each, MISSING, "") for each in cells]
        halves = cells[: len(fields)], cells[len(fields) :]
        return score(*(tf.strings.join(half, BETWEEN_FIELDS) for half in halves))

    def names(ask: tf.Tensor) -> Outputs:
        """One row for each string asked with, which is what a server that batches needs."""
        sides = {side: [[getattr(each, side) for each in fields]] for side in ("left", "right")}
        sides["sources"] = [[json.dumps(dict(each.sources)) for each in fields]]
        return {side: tf.tile(own, [tf.size(ask), 1]) for side, own in sides.items()}

    of_records = {
        **{name: _of_source(*own) for name, own in source_inputs(fields).items()},
        "records": Signature(records, input_names(fields)),
        "fields": Signature(names, ("ask",)),
    }
    return {
        "serving_default": Signature(pairs, ("text_a", "text_b")),
        "rank": Signature(rank, ("query", "candidates")),
        "examples": Signature(from_examples, ("examples",)),
        "align": Signature(align, ("text_a", "text_b")),
    } | (of_records if fields else {})


def _of_source(names: list[str], columns: list[str]) -> Signature:
    """A row in one source's own columns, as the text that the other signatures take."""

    def record(*cells: tf.Tensor) -> Outputs:
        clean = [
            tf.strings.regex_replace(each, f"{MISSING}|{BETWEEN_FIELDS}", "") for each in cells
        ]
        values = []
        for name in names:
            own = [clean[at] for at in parts_of(name, columns) if at is not None]
            between = SECOND_VALUE if EITHER in name else " "
            value = tf.strings.join(own, between) if own else tf.zeros_like(cells[0])
            values.append(tf.strings.regex_replace(value, f"^{between}+|{between}+$", ""))
        return {"text": tf.strings.join(values, BETWEEN_FIELDS)}

    return Signature(record, tuple(graph_names("column", columns)))


def _decide(task: Task, decision: Decision, logits: tf.Tensor) -> Outputs:
    """`Decision.apply`, in the graph."""
    calibrated = tf.cast(logits, tf.float64) * decision.scale + decision.bias
    probabilities = tf.cast(tf.nn.softmax(calibrated), tf.float32)
    if task.yes_no:
        score = probabilities[:, 1]
        label = tf.cast(score >= decision.threshold, tf.int64)
    elif task.kind == "classes":
        score = tf.reduce_max(probabilities, axis=1)
        label = tf.gather(task.classes, tf.argmax(probabilities, axis=1))
    else:
        score = tf.reduce_sum(probabilities * task.grades, axis=1)
        score = tf.clip_by_value(score, task.low, task.high)
        label = tf.cast(tf.round(score), tf.int64)
    return {"score": score, "label": label, "probabilities": probabilities}


def _same_length(text_a: tf.Tensor, text_b: tf.Tensor) -> tf.Tensor:
    message = "text_a and text_b must hold the same number of texts, not"
    return _require(text_a, tf.equal(tf.size(text_a), tf.size(text_b)), message, text_a, text_b)


def _require(value: tf.Tensor, condition: tf.Tensor, message: str, *sized: tf.Tensor) -> tf.Tensor:
    check = tf.raw_ops.Assert(condition=condition, data=[message, *map(tf.size, sized)])
    with tf.control_dependencies([check]):
        return tf.identity(value)
