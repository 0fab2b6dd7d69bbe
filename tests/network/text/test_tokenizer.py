import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from pwim_keras.network.text.tokenizer import Tokenizer


def split(text, max_tokens=96):
    tokenizer = Tokenizer(max_tokens)
    tensor = tf.constant([text]) if isinstance(text, bytes) else tokenizer.to_tensor([text])
    tokens, _, cut = tokenizer(tensor)
    return [token.decode() for token in tokens.to_list()[0]], bool(cut[0])


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Can’t log-in!!! #HelpMe @Bob_1", "can't log - in !!! #helpme @bob_1"),
        (
            "see (https://t.co/Ab3?x=1), or a.b@c.org.",
            "see ( https://t.co/ab3?x=1 ) , or a.b@c.org .",
        ),
        ("$1,200.50 at 10:30pm", "$ 1,200.50 at 10:30pm"),
        ("great👍🏽😂😂🇫🇷", "great 👍🏽 😂 😂 🇫🇷"),
        ("Ｆｕｌｌ STRASSE Straße cafe\u0301", "full strasse strasse café"),
        ("我爱北京abc", "我 爱 北 京 abc"),
        ("東京へ行く", "東 京 へ 行 く"),
        ("สวัสดี", "ส วั ส ดี"),
        ("नमस्ते दुनिया Привет مرحبا", "नमस्ते दुनिया привет مرحبا"),
        ("a\u00a0b\u3000c\u2028d\x85e\u1680f\tg\r\nh", "a b c d e f g h"),
        ("before\0after", "before after"),
        ("lone \ud83d surrogate", "lone surrogate"),
        (b"bad \xff\xfe bytes \xe4", "bad bytes"),
        ("", ""),
        (" \n\u200b", ""),
    ],
)
def test_raw_text_splits_as_a_reader_would(text, tokens):
    assert split(text) == (tokens.split(), False)


def test_text_past_the_limit_is_cut_and_flagged():
    assert split("a b c", max_tokens=3) == (["a", "b", "c"], False)
    assert split("a b c d", max_tokens=3) == (["a", "b", "c"], True)
    assert split("x" * 100_000, max_tokens=3) == (["x" * 192], True)
    assert split(" " * 1000 + "late", max_tokens=3) == ([], True)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.binary(max_size=40) | st.text(max_size=40))
def test_any_input_gives_valid_tokens_without_spaces_or_controls(text):
    for token in split(text)[0]:
        assert token.split() == [token]
        assert min(token) > " "


def test_one_long_field_does_not_push_out_the_others():
    tokenizer = Tokenizer(8, fields=3)
    record = "\x1f".join(["Sony PS-LX350H", "word " * 5000, "$99.50"])
    tokens, fields, cut = tokenizer(tokenizer.to_tensor([record, "plain text"]))
    first = [b"sony", b"ps", b"lx350h", b"word", b"word", b"word", b"$", b"99.50"]
    assert tokens.to_list() == [first, [b"plain", b"text"]]
    assert fields.numpy().tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 0, 0]
    assert cut.numpy().tolist() == [True, False]
