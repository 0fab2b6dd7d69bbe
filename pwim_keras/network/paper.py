"""Lan and Xu's model. `graph` is their figure, and the three parts that it calls follow it.

    n-grams -> words -> contexts -> interaction -> focus -> ConvNet -> logits
                 '----> language model

Scoring runs the parts one at a time, so that a word or a text that repeats is encoded once.
"""

import keras
from keras import KerasTensor, ops

from pwim_keras import layers
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.network.inputs import Inputs
from pwim_keras.network.layers.common_words import CommonWords
from pwim_keras.network.layers.distinct_words import DistinctWords
from pwim_keras.network.layers.own_encoder import OwnEncoder
from pwim_keras.network.registered import registered
from pwim_keras.runs.vocabulary import FIRST_NGRAM, Vocabulary


def graph(config: Config, vocabulary: Vocabulary, task: Task) -> keras.Model:
    """Two texts to the outputs of `comparer`, and those of `language_model`."""
    encode = words(config, vocabulary)
    read = contexts(config, vocabulary, encode.output.shape[-1])
    compare = comparer(config, vocabulary, task)
    share = config.words_dropped(task)
    drop_a, drop_b = (keras.layers.Dropout(share, (None, None, 1)) for _ in "ab")

    inputs = Inputs(vocabulary)
    columns = {name: inputs.both(name) for name in encode.input}
    table, rows = DistinctWords(name="distinct_words")(inputs.both("tokens"), columns)
    vectors = encode(table)  # (words, width): each distinct word of the batch is encoded once
    vectors_a, vectors_b = (ops.take(vectors, side, axis=0) for side in rows)  # (batch, m, width)
    states_a = read(inputs.feed(read, "a", vectors=drop_a(vectors_a)))  # (batch, m, 2 * units)
    states_b = read(inputs.feed(read, "b", vectors=drop_b(vectors_b)))  # (batch, n, 2 * units)
    compared = compare(inputs.feed(compare, states_a=states_a, states_b=states_b))
    predicted = language_model(config, vocabulary, inputs, vectors_a, vectors_b)
    return inputs.model(compared | predicted, "paper")


def words(config: Config, vocabulary: Vocabulary) -> keras.Model:
    """Stage 1: each word's vector, from its character n-grams or a table: `(words, width)`."""
    inputs, known = Inputs(vocabulary, of_words=True), FIRST_NGRAM + len(vocabulary.ngrams)
    if config.encoder == "cnn":
        sizes = config.char_dim, config.cnn_filters, config.spread_words
        vectors = layers.CharCNN(known, *sizes, name="char_cnn")(inputs.one("ngrams"))
    elif config.encoder == "c2w":
        widths = config.char_dim, config.c2w_units, config.word_dim, config.spread_words
        vectors = layers.C2W(known, *widths, name="c2w")(inputs.one("ngrams"))
    elif config.encoder == "word":
        vectors = layers.OpenEmbedding(
            len(vocabulary.words) + 1,
            config.word_dim,
            fixed=len(vocabulary.vector_words),
            limit=0.05,
            trainable=config.update_vectors,
            name="word_table",
        )(inputs.one("word_ids"))
    else:
        own = registered(config.encoder, config.encoder_settings, keras.layers.Layer)
        vectors = OwnEncoder(known, config.char_dim, own, name="own")(inputs.one("ngrams"))

    # These three are the default model's, and are off in the paper's presets.
    if config.project:
        vectors = keras.layers.Dense(config.word_dim, name="projection")(vectors)
    if config.common_words and config.encoder != "word":
        common, width = min(config.common_words, vocabulary.common), vectors.shape[-1]
        vectors += CommonWords(common, width, name="common_words")(inputs.one("word_ids"))
    if config.project:
        vectors = keras.layers.LayerNormalization(name="word_norm")(vectors)

    model = inputs.model(vectors, "words")
    if not config.train_encoder:
        model.trainable = False
    return model


def contexts(config: Config, vocabulary: Vocabulary, width: int) -> keras.Model:
    """Stage 2: one BiLSTM reads both texts, one at a time: `(batch, time, 2 * units)`."""
    inputs = Inputs(vocabulary, vectors=width)
    bilstm = layers.BiLSTM(config.context_units, forget_bias=0.0, name="context")
    return inputs.model(bilstm(inputs.one("vectors"), inputs.one("tokens") > 0), "contexts")


def comparer(config: Config, vocabulary: Vocabulary, task: Task) -> keras.Model:
    """Stages 3 to 5. Training sees `raw_logits`, and explanations `aligned` and `cosine`."""
    interaction = layers.PairwiseInteraction(config.scale_cube, name="interaction")
    focus = layers.SimilarityFocus(name="focus")
    symmetric = not config.is_ordered(task)
    conv_net = layers.ConvNet(config.conv_filters, config.mean_pool, symmetric, name="conv_net")
    hidden = keras.layers.Dense(config.dense_units, "relu", name="hidden")
    output = keras.layers.Dense(task.outputs, dtype="float32", name="output")

    inputs = Inputs(vocabulary, states=2 * config.context_units)
    states_a, states_b = inputs.both("states")
    real_a, real_b = (tokens > 0 for tokens in inputs.both("tokens"))
    cube = interaction(states_a, states_b, real_a, real_b)  # (batch, m, n, 13)
    focused, aligned = focus(cube)
    pooled = conv_net(focused, real_a, real_b)  # (batch, maps)
    logits = output(hidden(keras.layers.Dropout(config.dropout)(pooled)))  # (batch, outputs)
    shown = {"aligned": aligned, "cosine": cube[..., interaction.SUM_COSINE]}
    return inputs.model({"logits": logits, "raw_logits": logits, **shown}, "comparer")


def language_model(
    config: Config, vocabulary: Vocabulary, inputs: Inputs, *vectors: KerasTensor
) -> dict[str, KerasTensor]:
    """Stage 6: a second BiLSTM predicts each word's neighbours from the word vectors.

    `lm_loss` has the forward and the backward loss, each summed over `words` words.
    """
    if not config.lm_weight:
        return {}
    sizes = min(config.lm_words, vocabulary.common), config.lm_units, config.lm_dim
    predict = layers.LanguageModelLoss(*sizes, config.lm_projection, name="language_model")
    real = [tokens > 0 for tokens in inputs.both("tokens")]
    loss_a, loss_b = map(predict, vectors, inputs.both("word_ids"), real)
    words_a, words_b = (ops.sum(ops.cast(side, "float32")) for side in real)
    return {"lm_loss": loss_a + loss_b, "words": words_a + words_b}
