"""What a model knows about its training text."""

from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from pwim_keras.data.records import Field

# N-gram ids: 0 pads, then the marks at a word's two ends, then the known n-grams.
WORD_START, WORD_END, FIRST_NGRAM = 1, 2, 3
# An unseen n-gram or word gets one of this many ids past the known ones, by its hash.
UNSEEN_IDS = 2**21
# Starts each entry of `words` that stands in for a rare word. No word holds a space.
CONCEALED = " "
# A word that fewer people or things hold may be a name, an address or a password.
LEAST_HOLDERS = 3


@dataclass(frozen=True)
class PieceRules:
    """How a backbone's own tokenizer reads text.

    Attributes:
        prefix: Goes before every text.
        sentencepiece: A SentencePiece model in base 64, in place of word pieces and their rules.
    """

    lowercase: bool = False
    strip_accents: bool = False
    split_chinese: bool = False
    prefix: str = ""
    sentencepiece: str = ""


@dataclass(frozen=True)
class Backbone:
    """A pretrained transformer, less its weights.

    Attributes:
        sizes: The arguments of keras-hub's `BertBackbone`.
        pieces: Its word pieces, in the order of their ids.
        rules: None in a run of format 2, whose pieces are those of its words.
    """

    sizes: dict[str, int]
    pieces: tuple[str, ...]
    rules: PieceRules | None = None


@dataclass(frozen=True)
class Vocabulary:
    """Words and character n-grams, each most frequent first.

    Attributes:
        words: Words of the training text. A word's id is its position plus one. A rare one is
            `CONCEALED` and a number: see `network/text/concealing.py`.
        word_topics: For each word, the number of topics that hold it. Counting texts instead would
            make the names in a much-paired story look common, as those in a new story will not.
            It is below `LEAST_HOLDERS` if the word has fewer holders than that.
        topics: The number of topics: groups of connected pairs, and unlabelled texts.
        common: How many of the first words are in at least four texts.
        ngrams: Character n-grams that have an embedding of their own.
        vector_words: Words that only a file of pretrained vectors had. Their ids follow `words`.
        fields: Of a model of records.
        categories: How many there were, if the model has a classifier of them.
    """

    words: tuple[str, ...]
    word_topics: tuple[int, ...]
    topics: int
    common: int
    ngrams: tuple[str, ...] = ()
    vector_words: tuple[str, ...] = ()
    fields: tuple[Field, ...] = ()
    categories: int = 0
    backbone: Backbone | None = None

    @classmethod
    def of_json(cls, text: str | bytes) -> "Vocabulary":
        return _ADAPTER.validate_json(text)

    def to_json(self) -> str:
        return _ADAPTER.dump_json(self).decode()

    @property
    def readable(self) -> list[str]:
        return [word for word in self.words if not word.startswith(CONCEALED)]

    def without_rare_words(self) -> tuple["Vocabulary", list[int]]:
        """With a negative number that only holds the place of each; and those places."""
        words, places = list(self.words), []
        for place, (word, topics) in enumerate(zip(self.words, self.word_topics, strict=True)):
            if topics < LEAST_HOLDERS and not word.startswith(f"{CONCEALED}-"):
                words[place] = f"{CONCEALED}{-2 - place}"
                places.append(place)
        return replace(self, words=tuple(words)), places


_ADAPTER = TypeAdapter(Vocabulary)
