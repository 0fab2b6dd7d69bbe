"""These need the extra `pretrained`, and download all-MiniLM-L6-v2 unless it is cached."""

import importlib.util
import shutil

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import pwim_keras
from pwim_keras import InputError, runs
from pwim_keras.data.examples import Examples
from pwim_keras.models import backbone
from pwim_keras.models.start import set_first_weights
from pwim_keras.models.survey import survey_text
from pwim_keras.models.weights import get_arrays
from tests.tiny import DEV, TINY, TRAIN

NAME = "sentence-transformers/all-MiniLM-L6-v2"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("keras_hub"), reason="needs `pretrained`"),
]


def test_it_reads_what_the_models_own_tokenizer_gives_and_knows_synonyms():
    import keras_hub

    model = pwim_keras.PWIM.for_pairs(TRAIN.take(range(20)), TINY, backbone=NAME)
    texts = [
        "Can't re-open the Café's #app2, 3.5 times!",
        "unbelievably xqzt 雨",
        "the doctor purchased a car",
    ]
    inputs = model.preprocessor(
        tf.constant(texts), tf.constant(["physician bought automobile"] * 3)
    )
    own = keras_hub.tokenizers.Tokenizer.from_preset(f"hf://{NAME}")
    for pieces, text in zip(inputs["pieces_a"].numpy(), texts, strict=True):
        expected = np.array(own(text.lower().replace("é", "e"))).tolist()
        assert (np.trim_zeros(pieces)[1:-1] - 1).tolist() == expected
    layer = model.get_layer("contexts").get_layer("backbone")
    a, b = (
        tf.math.l2_normalize(
            layer(*(inputs[f"{n}_{side}"] for n in ("pieces", "piece_words", "tokens")))[2], 1
        )
        for side in "ab"
    )
    assert np.argmax(b @ tf.transpose(a), axis=1).tolist() == [1, 2, 4]


def test_a_category_is_known_by_meaning_where_no_word_is_shared():
    texts = "dog barks, cat purrs, hamster, truck stalls, van, sedan, soup boils, bread, pizza"
    examples = Examples(texts.split(", "), [*["animal"] * 3, *["car"] * 3, *["food"] * 3])
    config, pairs = TINY.replace(backbone=NAME), TRAIN.take(range(20))
    survey = survey_text(config, pairs, examples=examples)
    model = pwim_keras.PWIM(config, survey.vocabulary, pairs.task)
    set_first_weights(model, survey, pairs)
    asked = tf.constant(["puppy", "kitten", "jeep", "minibus", "lasagne", "noodles"])
    inputs, contexts = model.preprocessor(asked, asked), model.get_layer("contexts")
    words = contexts.get_layer("backbone")(
        *(inputs[f"{name}_a"] for name in ("pieces", "piece_words", "tokens"))
    )
    profiles = contexts.get_layer("profile")(inputs["terms_a"], words)
    assert np.argmax(profiles, axis=1).tolist() == [0, 0, 1, 1, 2, 2]


def test_a_run_from_a_folder_is_fine_tuned_self_contained_and_exported(tmp_path):
    import keras_hub

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "log", "in", "app", *"abcdefghijklmnop"]
    words += [f"##{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    keras_hub.models.BertBackbone(len(words), 1, 2, 8, 16).save_to_preset(tmp_path / "bert")
    keras_hub.tokenizers.BertTokenizer(words).save_to_preset(tmp_path / "bert")
    first = backbone.fetch(str(tmp_path / "bert"))[1]
    settings = {"config": TINY, "epochs": 1, "lm_weight": 0, "tensorboard": False}

    class Last(tf.keras.callbacks.Callback):
        def on_train_end(self, logs):
            self.arrays = get_arrays(self.model)

    out, last = tmp_path / "run", Last()
    pwim_keras.train(TRAIN, DEV, out=out, backbone=tmp_path / "bert", callbacks=[last], **settings)
    own = [array for name, array in last.arrays.items() if name.startswith("backbone/")]
    assert 0 < max(np.abs(a - b).max() for a, b in zip(own, first, strict=True)) < 1e-3

    shutil.rmtree(tmp_path / "bert")
    matcher = pwim_keras.Matcher.load(out)
    assert matcher.evaluate(DEV) == runs.read_record(out).metrics["dev"]["model"]
    scores = matcher.score(DEV.text_a, DEV.text_b)
    (best,) = matcher.rank(DEV.text_a[0], DEV.text_b[:1])
    assert best.score == pytest.approx(scores[0], abs=1e-5)
    served = tf.saved_model.load(str(pwim_keras.export(out, tmp_path / "models").path))
    answer = served.serving_default(tf.constant(DEV.text_a), tf.constant(DEV.text_b))
    assert_allclose(answer["score"], scores, atol=1e-5)


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot load the backbone"):
        backbone.fetch(str(tmp_path))
