"""Made-up people with known duplicates. Nothing here shaped the network that ships."""

import random
from datetime import date, timedelta

import numpy as np
import pandas as pd

from pwim_keras.data.sample import sample_exports
from pwim_keras.evaluation.known import cluster_figures

_SOUNDS = [
    "ba",
    "ke",
    "ri",
    "mo",
    "lu",
    "sa",
    "ten",
    "dor",
    "vi",
    "na",
    "pel",
    "chi",
    "gus",
    "far",
    "wen",
    "oli",
    "zu",
    "har",
]


def word(dice, parts=3):
    return "".join(dice.choices(_SOUNDS, k=parts)).title()


def strangers(count, seed=0):
    dice = random.Random(seed)
    towns = [word(dice) for _ in range(8)]
    return [
        {
            "name": f"{word(dice, 2)} {word(dice)}",
            "born": str(date(1950, 1, 1) + timedelta(dice.randrange(18_000))),
            "street": f"{dice.randrange(1, 200)} {word(dice)} Road",
            "town": dice.choice(towns),
            "phone": f"020 {dice.randrange(1000, 9999)} {dice.randrange(1000, 9999)}",
        }
        for _ in range(count)
    ]


def mistyped(row, dice):
    name, at = dice.choice(["name", "street"]), dice.randrange(4, 8)
    return row | {name: row[name][:at] + row[name][at + 1 :], dice.choice(["born", "phone"]): ""}


def table(groups):
    """A frame of these entities' rows, shuffled; and each row's entity."""
    rows = [(row, entity) for entity, own in enumerate(groups) for row in own]
    random.Random(0).shuffle(rows)
    frame = pd.DataFrame([{"id": f"p{at}", **row} for at, (row, _) in enumerate(rows)])
    return frame.fillna(""), np.array([entity for _, entity in rows])


def with_duplicates(people, every=2):
    dice = random.Random(1)
    return [
        [row, *(mistyped(row, dice) for _ in range((at % every == 0) * dice.randint(1, 3)))]
        for at, row in enumerate(people)
    ]


def f1(entities, grouped):
    return cluster_figures(entities, np.array(grouped["cluster"], int))["f1"]


PEOPLE, ENTITIES = table(with_duplicates(strangers(80)))
EXPORTS = {name: pd.DataFrame(rows) for name, rows in sample_exports(120).items()}
