"""What counts as a token, as patterns that RE2 and the `regex` package read alike.

The tokenizer applies them in the graph. They live apart from it so that commands which must not
import TensorFlow can estimate lengths by the same rules.
"""

# The unit separator, between a record's fields. To a run on plain texts it is a space, as every
# control character is.
BETWEEN_FIELDS = "\x1f"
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

# One word in two spellings, which Unicode's own normalisation leaves apart. These come first,
# because it would turn the acute accent into a space and a mark.
APOSTROPHES = "[´`′‛]"
RESPELLINGS = (
    # Arabic and Hebrew vowel marks, the tatweel, and the dot that folding leaves of Turkish İ.
    ("[\u064b-\u065f\u0670\u0640\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]|(i)\u0307", r"\1"),
    ("[\u06cc\u0649]", "\u064a"),  # Persian yeh, alef maksura
    ("\u06a9", "\u0643"),  # Persian kaf
    ("[\u0622\u0623\u0625\u0671]", "\u0627"),  # alef with a hamza, madda or wasla
    ("\u0451", "\u0435"),  # Russian ё
    ("\u0131", "i"),  # Turkish ı, whose capital folds to i
)

DEFAULT_MAX_TOKENS = 96
