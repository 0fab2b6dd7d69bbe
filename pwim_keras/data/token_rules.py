"""What counts as a token, as patterns that RE2 and the `regex` package read alike.

The tokenizer applies them in the graph. They live apart from it so that commands which must not
import TensorFlow can estimate lengths by the same rules.
"""

# Scripts written without spaces: each character, with its marks, is a token.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# RE2 has no class subtraction, so the tokenizer isolates these characters in a pass of their own.
UNSPACED_CHARACTER = rf"[{_UNSPACED}]\p{{M}}*"

_LETTERS = r"[\p{L}\p{N}\p{M}_]"
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_SKIN_TONE = "[\U0001f3fb-\U0001f3ff]"
TOKEN = "|".join(
    [
        r"(?:https?://|www\.)[!-~]*[a-z0-9/]",  # a URL, less the punctuation after it
        r"[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+",  # an e-mail address
        rf"\p{{N}}+(?:[.,:]\p{{N}}+)+{_LETTERS}*",  # 1,200.50  10:30pm  v. 2.3.1
        rf"[#@]?{_LETTERS}+(?:'{_LETTERS}+)*",  # word  #hashtag  @mention  can't
        _FLAG,
        r"\.+|!+|\?+|-+|=+|\*+",  # "!!!!!!" should not use up the length limit
        rf"[^ ](?:\p{{M}}|{_SKIN_TONE})*",  # any other symbol or emoji
    ]
)

DEFAULT_MAX_TOKENS = 96
