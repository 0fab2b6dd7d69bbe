"""What a run should do whatever it was trained on, measured on Twitter URL's test texts.

    python benchmarks/behaviour.py RUN

For the alignment, each text is set beside a copy with its halves swapped, typos, and words of
another text put in. A word is aligned rightly if its partner is its own copy.
"""

import argparse
import random

import numpy as np
from corpora import load_corpus
from measuring import keep
from noise import with_typos

from pwim_keras import Matcher
from pwim_keras.cli.startup import start_tensorflow

_ALIGNED = 300


def alignment(matcher: Matcher, texts: list[str], dice: random.Random) -> dict[str, float]:
    lists = [list(dict.fromkeys(filter(str.isalpha, text.lower().split()))) for text in texts]
    lists, right = [words for words in lists if len(words) > 5], {"same": [], "misspelt": []}
    for words in dice.sample(lists, _ALIGNED):
        copies = [with_typos(word, 0.3, dice) for word in words]
        other = copies[len(words) // 2 :] + copies[: len(words) // 2]
        for extra in dice.sample(dice.choice(lists), 3):
            other.insert(dice.randrange(len(other)), extra)
        partners = {
            w.text: w.partner for w in matcher.explain(*map(" ".join, (words, other))).words_a
        }
        for word, copy in zip(words, copies, strict=True):
            right["same" if word == copy else "misspelt"].append(partners.get(word) == copy)
    return {f"aligned_{kind}": np.mean(each) for kind, each in right.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--data-dir")
    args = parser.parse_args()
    test, news = (load_corpus(name, args.data_dir).test for name in ("twitter-url", "msrp"))
    start_tensorflow(verbose=False)
    matcher, dice = Matcher.load(args.run), random.Random(0)
    texts = test.text_a
    unrelated = matcher.score(texts, dice.choices(news.text_a, k=len(texts)))
    result = {
        "best_with_itself": np.mean(
            matcher.score(texts, texts) >= matcher.score(texts, test.text_b)
        ),
        "unrelated_matches": np.mean(unrelated >= matcher.threshold),
        "unrelated_p99": float(np.percentile(unrelated, 99)),
        **alignment(matcher, sorted({*test.text_b}), dice),
    }
    keep("behaviour", result)


if __name__ == "__main__":
    main()
