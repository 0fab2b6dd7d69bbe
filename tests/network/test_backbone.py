"""These need the extra `pretrained`, and download all-MiniLM-L6-v2 unless it is cached."""

import importlib.util
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

import pwim_keras
from pwim_keras import InputError, runs
from pwim_keras.data.records import Field
from pwim_keras.network import backbone
from pwim_keras.network.survey import survey_text
from pwim_keras.network.text.pieces import Pieces
from pwim_keras.network.text.preprocessor import Preprocessor
from pwim_keras.network.weights import get_arrays
from pwim_keras.runs.vocabulary import Backbone
from tests.tiny import DEV, TINY, TRAIN

NAME = "sentence-transformers/all-MiniLM-L6-v2"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not importlib.util.find_spec("keras_hub"), reason="needs `pretrained`"),
]


SCRIPTS = [
    "Can't re-open the Café's #app, 3.5 times! NAÏVE façade ß ﬁ İstanbul 😡 $5 a\u200bb\x07c",
    "Привет, МИР! Ёлка и йогурт",
    "ΟΔΥΣΣΕΥΣ: Καλημέρα κόσμε",
    "مرحبًا بالعالم، كيف حالك؟",
    "שָׁלוֹם עולם",
    "नमस्ते दुनिया, आप कैसे हैं?",
    "สวัสดีชาวโลก วันนี้อากาศดี",
    "我爱北京天安门。ＡＢＣ１２３",
    "明日はコンピューターがこわれた ｶﾀｶﾅ",
    "안녕하세요 세계, 만나서 반갑습니다",
    "Xin chào thế giới  \t tiếng Việt",
    "pneumonoultramicroscopicsilicovolcanoconiosisxqzt " + "ab" * 51,
]
# A piece may span two words. A plain last word shows whether pieces and words are still in step.
SCRIPTS = [*(f"{text} end" for text in SCRIPTS), ""]


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        (NAME, ""),
        ("google-bert/bert-base-multilingual-cased", ""),
        ("intfloat/e5-small-v2", "query: "),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", ""),
    ],
)
def test_the_ids_are_those_of_the_models_own_tokenizer_in_any_script(name, prefix):
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    own = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")).compile()
    known = Backbone({}, *backbone.tokenizer_of(name, prefix or None))
    vocabulary = replace(survey_text(TINY, TRAIN).vocabulary, backbone=known)
    encoded = Preprocessor(TINY.replace(max_tokens=96), vocabulary).encode(tf.constant(SCRIPTS))
    for text, ids, places, words in zip(SCRIPTS, *encoded.pieces, encoded.lengths, strict=True):
        expected = own.encode(prefix + text)
        size = sum(expected.attention_mask)
        assert (np.trim_zeros(ids.numpy()) - 1).tolist() == list(expected.ids)[:size], text
        assert (np.diff(np.trim_zeros(places.numpy())) >= 0).all()
        assert max(places) == words


WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "Café", "café", "Cafe", "cafe"]
WORDS += ["北", "京", "北京", "find", ":"]
CASED = {
    "normalizer": {"type": "BertNormalizer", "lowercase": False},
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "model": {"vocab": {word: at for at, word in enumerate(WORDS)}},
}
LOWER, KEEP, PROMPTS = {"do_lower_case": True}, {"do_lower_case": False}, {"q": "find: "}


def folder_of(folder, **files):
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(WORDS) + "\n", "utf-8")
    for name, content in {"config": {"model_type": "bert"}, **files}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return str(folder)


# What sentence-transformers 6.3 makes of such folders.
@pytest.mark.parametrize(
    ("settings", "files", "expected"),
    [
        ({}, {}, "cafe 北 京"),
        (KEEP, {}, "Café 北 京"),
        ({"strip_accents": False}, {}, "café 北 京"),
        (KEEP | {"strip_accents": True, "tokenize_chinese_chars": False}, {}, "Cafe 北京"),
        (LOWER, {"tokenizer": CASED}, "cafe 北 京"),
        (
            LOWER | {"tokenizer_class": "PreTrainedTokenizerFast"},
            {"tokenizer": CASED},
            "Café 北 京",
        ),
        (KEEP, {"sentence_bert_config": LOWER}, "café 北 京"),
        ({}, {"config_sentence_transformers": {"prompts": PROMPTS}}, "cafe 北 京"),
        (
            {},
            {"config_sentence_transformers": {"prompts": PROMPTS, "default_prompt_name": "q"}},
            "find : cafe 北 京",
        ),
    ],
)
def test_a_models_files_decide_how_it_reads_and_not_its_name(tmp_path, settings, files, expected):
    name = folder_of(tmp_path / "e5-small", tokenizer_config=settings, **files)
    pieces = Pieces(*backbone.tokenizer_of(name))
    ids = [*pieces.opening[1:], *pieces.split(tf.constant(["Café 北京"]))[0]]
    assert [WORDS[at] for at in ids] == expected.split()
    assert [backbone.tokenizer_of(name, own)[1].prefix for own in ("", "a: ")] == ["", "a: "]


def test_a_tokenizer_with_other_steps_is_refused(tmp_path):
    name = folder_of(tmp_path / "m", tokenizer=CASED | {"pre_tokenizer": {"type": "Digits"}})
    with pytest.raises(InputError, match="Digits"):
        backbone.tokenizer_of(name)


def test_each_piece_goes_to_its_word_and_a_field_that_is_cut_leaves_room_for_the_next():
    known = Backbone({}, *backbone.tokenizer_of(NAME))
    fields = (Field("name", "name"), Field("price", "price"))
    vocabulary = replace(survey_text(TINY, TRAIN).vocabulary, backbone=known, fields=fields)
    record = "Sony PSLX350H " + "word " * 400 + "\x1f99.50"
    encoded = Preprocessor(TINY.replace(max_tokens=4), vocabulary).encode(tf.constant([record]))
    ids, places = (each.numpy()[0] for each in encoded.pieces)
    words = [[known.pieces[at - 1] for at in ids[places == place]] for place in range(5)]
    assert ["".join(own).replace("#", "") for own in words] == [
        *("[CLS][SEP]", "sony", "pslx350h", "word", "99.50")
    ]


def test_another_kind_is_refused_before_its_weights_are_fetched(monkeypatch):
    import keras_hub

    monkeypatch.delattr(keras_hub.models.Backbone, "from_preset")
    with pytest.raises(InputError, match=r"is of the kind .roberta"):
        backbone.fetch("FacebookAI/roberta-base")


def test_it_knows_synonyms_by_the_publishers_vectors():
    model = pwim_keras.PWIM.for_pairs(TRAIN.take(range(20)), TINY, backbone=NAME)
    texts = ["The doctor purchased a car."], ["physician bought automobile"]
    inputs = model.preprocessor(*map(tf.constant, texts))
    layer = model.get_layer("contexts").get_layer("backbone")
    a, b = (
        layer(*(inputs[f"{n}_{side}"] for n in ("pieces", "piece_words", "tokens")))[0]
        for side in "ab"
    )
    # From sentence-transformers 6.3 on PyTorch, whose GELU is exact where keras-hub's is not.
    published = [[-0.359, 1.226, -0.166], [-0.026, 1.365, 0.371], [-0.695, 0.573, -0.104]]
    assert_allclose(a[:3, :3], published, atol=5e-3)
    a, b = (tf.math.l2_normalize(own, 1) for own in (a, b))
    assert np.argmax(b @ tf.transpose(a), axis=1).tolist() == [1, 2, 4]


def test_a_category_is_known_by_meaning_where_no_word_is_shared_and_no_step_is_taken(tmp_path):
    texts = "dog barks, cat purrs, hamster, truck stalls, van, sedan, soup boils, bread, pizza"
    known = {"text": texts.split(", "), "category": [*["animal"] * 3, *["car"] * 3, *["food"] * 3]}
    asked = ["puppy", "kitten", "jeep", "minibus", "lasagne", "noodles"]
    dev = {"text": ["dog", "a truck", "soup"], "category": ["animal", "car", "food"]}
    settings = {"config": TINY.replace(epochs=None, lm_weight=0), "tensorboard": False}
    matcher = pwim_keras.train(examples=known, dev=dev, out=tmp_path, backbone=NAME, **settings)
    assert [entry["epoch"] for entry in runs.read_record(tmp_path).history] == [0]
    scores = matcher.score(np.repeat(asked, 9).tolist(), known["text"] * len(asked))
    assert (scores.reshape(-1, 9).argmax(axis=1) // 3).tolist() == [0, 0, 1, 1, 2, 2]


def test_a_run_from_a_folder_is_fine_tuned_self_contained_and_exported(tmp_path):
    import keras_hub

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "log", "in", "app", *"abcdefghijklmnop"]
    words += [f"##{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    keras_hub.models.BertBackbone(len(words), 1, 2, 8, 16).save_to_preset(tmp_path / "bert")
    keras_hub.tokenizers.BertTokenizer(words).save_to_preset(tmp_path / "bert")
    first = backbone.fetch(str(tmp_path / "bert"))[1]
    settings = {"config": TINY, "epochs": 1, "lm_weight": 0, "tensorboard": False}
    settings["backbone_prefix"] = "log "

    class Last(tf.keras.callbacks.Callback):
        def on_train_end(self, logs):
            self.arrays = get_arrays(self.model)

    out, last = tmp_path / "run", Last()
    pwim_keras.train(TRAIN, DEV, out=out, backbone=tmp_path / "bert", callbacks=[last], **settings)
    own = [array for name, array in last.arrays.items() if name.startswith("backbone/")]
    assert 0 < max(np.abs(a - b).max() for a, b in zip(own, first, strict=True)) < 1e-3

    begun, record = runs.open_run(out).vocabulary, runs.read_record(out)
    assert begun.backbone.rules.prefix == "log "
    # As a release left it that had no such setting, when it was stopped before its report.
    record.config, record.finished = record.config.replace(backbone_prefix=None), False
    runs.write_record(out, record)
    del settings["backbone_prefix"]
    pwim_keras.train(TRAIN, DEV, out=out, backbone=tmp_path / "bert", resume=True, **settings)
    assert runs.open_run(out).vocabulary == begun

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
