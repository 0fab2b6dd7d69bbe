import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

import pwim_keras
from pwim_keras import PwimError, runs
from pwim_keras.api.engines import opened
from pwim_keras.data.task import Task
from pwim_keras.evaluation.decision import Decision
from pwim_keras.network import graph as scorer
from pwim_keras.serving import export, signatures, verification
from pwim_keras.serving.probes import _example
from tests.serving.double import warm_up_requests
from tests.tiny import TEST, TRAIN

A, B = ([text.encode() for text in side] for side in (TEST.text_a, TEST.text_b))


def call(loaded, name="serving_default", **inputs):
    tensors = {key: tf.constant(texts, tf.string) for key, texts in inputs.items()}
    return {key: value.numpy() for key, value in loaded.signatures[name](**tensors).items()}


def test_earlier_versions_are_untouched_and_nothing_is_left_behind(exported):
    assert sorted(path.name for path in exported.parent.iterdir()) == ["2", "7", "8", "notes"]
    assert not any((exported.parent / "7").iterdir())


def test_scores_and_labels_are_the_matchers(loaded, matcher):
    outputs, expected = call(loaded, text_a=A, text_b=B), matcher.predict(TEST.text_a, TEST.text_b)
    assert_allclose(outputs["score"], expected.score, atol=1e-5)
    assert_array_equal(outputs["label"], expected.label)
    assert outputs["score"].dtype == np.float32


def test_the_native_loader_gives_the_same_scores(exported, matcher):
    (scores,) = verification.run_natively(
        exported, [("serving_default", {"text_a": A, "text_b": B})]
    )
    assert_allclose(scores, matcher.score(TEST.text_a, TEST.text_b), atol=1e-5)


@pytest.mark.parametrize(
    "task", [Task("classes", ("é", "b", "c")), Task("similarity", low=1, high=5)], ids=str
)
def test_the_graph_decides_other_tasks_as_python_does(task):
    logits = np.random.default_rng(0).normal(size=(20, task.outputs)).astype(np.float32)
    decision = Decision(1.5, np.linspace(0, 1, task.outputs))
    outputs = signatures._decide(task, decision, tf.constant(logits))
    expected = decision.apply(task, logits)
    assert_allclose(outputs["score"], expected.score, atol=1e-5)
    labels = [x.decode() if isinstance(x, bytes) else x for x in outputs["label"].numpy()]
    assert labels == expected.label.tolist()


def test_rank_and_examples_agree_with_the_default_signature(loaded):
    expected = call(loaded, text_a=A[:1] * len(B), text_b=B)["score"]
    assert_allclose(call(loaded, "rank", query=A[:1], candidates=B)["score"], expected, atol=1e-5)
    outputs = call(loaded, "examples", examples=[*(_example(A[0], b) for b in B), b""])
    assert_allclose(outputs["score"][:-1], expected, atol=1e-5)
    assert outputs["missing"].tolist() == [False] * len(B) + [True]


@pytest.mark.parametrize("words", [100, 1000, 10_000])
def test_every_signature_reads_long_texts_where_they_differ(loaded, matcher, words):
    opening = " ".join(f"word{number}" for number in range(words))
    a, b = [f"{opening} no sound"], [f"{opening} refund me", f"{opening} no sound"]
    expected = matcher.predict(a * 2, b).score
    assert expected[0] < 0.9 < expected[1]
    assert_allclose(call(loaded, text_a=a * 2, text_b=b)["score"], expected, atol=1e-5)
    assert_allclose(call(loaded, "rank", query=a, candidates=b)["score"], expected, atol=1e-5)
    tokens = call(loaded, "align", text_a=a, text_b=b[:1])
    assert (tokens["tokens_a"] != tokens["tokens_b"]).any()


def test_align_pairs_equal_words(loaded):
    outputs = call(
        loaded, "align", text_a=["Lost my files", "one two", ""], text_b=["lost my files", "", "x"]
    )
    assert outputs["tokens_a"][0, :4].tolist() == [b"lost", b"my", b"files", b""]
    assert outputs["partner"][:, :4].tolist() == [[0, 1, 2, -1], [-1] * 4, [-1] * 4]
    assert_allclose(outputs["cosine"][0, :4], [1, 1, 1, 0], atol=1e-5)


@pytest.mark.parametrize("name", ["serving_default", "examples", "align"])
def test_batching_safe_signatures_give_each_request_its_own_rows_and_shape(loaded, name):
    def run(a, b):
        if name == "examples":
            return call(loaded, name, examples=list(map(_example, a, b)))
        return call(loaded, name, text_a=a, text_b=b)

    hostile = [
        b"",
        b"\0",
        b"\xff\xfe",
        b"x" * 100_000,
        b"a b " * 2_500_000,
        "\ufdfa".encode() * 999,
    ]
    alone, merged = run(A[:2], B[:2]), run(A[:2] + hostile, B[:2] + hostile[::-1])
    for key, value in merged.items():
        assert value.shape == (8, *alone[key].shape[1:])
        assert run([], [])[key].shape == (0, *alone[key].shape[1:])
        if value.dtype == np.float32:
            assert np.isfinite(value).all()
            assert_allclose(value[:2], alone[key], atol=1e-5)
        else:
            assert_array_equal(value[:2], alone[key])


def test_unequal_inputs_get_a_clear_error(loaded):
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"same number of texts, not\] \[3\] \[1"
    ):
        call(loaded, text_a=A[:3], text_b=B[:1])
    with pytest.raises(tf.errors.InvalidArgumentError, match="query must hold one text"):
        call(loaded, "rank", query=A[:2], candidates=B[:2])


def test_warm_up_runs_every_signature_and_holds_no_training_text(exported, loaded):
    path = exported / "assets.extra/tf_serving_warmup_requests"
    names, lengths = set(), []
    for name, inputs in warm_up_requests(exported):
        call(loaded, name, **inputs)
        names.add(name)
        lengths += [len(text) for texts in inputs.values() for text in texts]
    assert names == set(loaded.signatures)
    assert min(lengths) < 20 < 1000 < max(lengths)
    assert not any(text.encode() in path.read_bytes() for text in TRAIN.text_a)


def test_the_export_holds_no_language_model_or_optimizer(exported, run_folder):
    stored = tf.train.list_variables(str(exported / "variables/variables"))
    weights = pwim_keras.runs.open_run(run_folder).weights
    scoring = [list(w.shape) for name, w in weights.items() if "language_model" not in name]
    assert len(scoring) < len(weights)
    assert sorted(s for _, s in stored if len(s) > 1) == sorted(s for s in scoring if len(s) > 1)


def test_ops_that_a_server_cannot_run_are_found(tmp_path):
    import tensorflow_text as tf_text

    module = tf.Module()
    compiled = tf.function(lambda x: x + 1, jit_compile=True, autograph=False)
    module.f = tf.function(
        lambda text: compiled(tf_text.utf8_binarize(text)),
        [tf.TensorSpec([1], tf.string)],
        autograph=False,
    )
    tf.saved_model.save(module, str(tmp_path))
    assert verification.unservable_ops(tmp_path) == {
        "TFText>Utf8Binarize",
        "a function compiled with XLA",
    }


@pytest.fixture
def copy_instead_of_tracing(exported, monkeypatch):
    def write_out(staging, verbose):
        shutil.copytree(exported, staging, dirs_exist_ok=True, ignore=lambda *_: ["assets.extra"])

    archive = SimpleNamespace(write_out=write_out)
    monkeypatch.setattr(export, "build_archive", lambda *_: archive)


@pytest.mark.usefixtures("copy_instead_of_tracing")
def test_a_failed_check_publishes_nothing(run_folder, tmp_path, monkeypatch):
    apply = Decision.apply
    monkeypatch.setattr(Decision, "apply", lambda *args: apply(args[0], args[1], -args[2]))
    with pytest.raises(PwimError, match="differ"):
        pwim_keras.export(run_folder, tmp_path)
    assert not any(tmp_path.iterdir())


def test_the_native_loader_refuses_an_export_without_its_variables(exported, tmp_path):
    broken = shutil.copytree(exported, tmp_path / "1", ignore=lambda *_: ["variables"])
    with pytest.raises(PwimError, match="refused"):
        verification.run_natively(broken, [("serving_default", {"text_a": A, "text_b": B})])


@pytest.mark.usefixtures("copy_instead_of_tracing")
def test_the_command_prints_the_new_version(pwim, run_folder, tmp_path):
    done = pwim("export", run_folder, "--to", tmp_path)
    assert (done.status, done.out) == (0, f"{tmp_path / '1'}\n")


def test_an_export_made_beside_a_gpu_is_not_padded_for_it(run_folder, monkeypatch):
    run = runs.open_run(run_folder)
    run.record.config = run.record.config.replace(max_tokens=5)
    monkeypatch.setattr(scorer, "length_multiple", lambda: 8)
    monkeypatch.setattr(signatures, "_signatures", lambda _: {})
    signatures.build_archive(loaded := opened(run))
    found = loaded.graph.partners(tf.constant(["a b c d e"]), tf.constant(["a b"]))
    assert found["partner"].shape == (1, 5)
