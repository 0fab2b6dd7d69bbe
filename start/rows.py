"""What belongs to a table's rows and not to its things: how many each has, and idle columns."""

from collections.abc import Callable
from itertools import count as counting
from random import Random
from typing import NamedTuple

from start import lists
from start.worlds import World

# The ways of `extra` that have nothing to do with the thing.
OF_A_ROW, UNIQUE = (1, 3, 5, 8, 8, 9, 9, 10, 11, 12), (3, 8, 9, 10)
_PLACEHOLDERS = ["unknown", "?", "n/a", "none", "0", "not on file", "zzz", "9999"]


class Generated(NamedTuple):
    """One table, or two to link: each a list of rows, and of those rows' entities."""

    rows: list[list[list[str]]]
    entities: list[list[int]]


def blank(chance: Random) -> str:
    return chance.choice([""] * 40 + _PLACEHOLDERS)


def partly_garbled(made: Generated, chance: Random) -> Generated:
    """Some things were in another script, and were read in the wrong encoding."""
    share, times = chance.uniform(0.03, 0.25), chance.choice([1, 2, 2])
    for rows, entities in zip(*made, strict=True):
        for row, entity in zip(rows, entities, strict=True):
            if Random(entity + share).random() < share:
                row[:] = [lists.garbled(own, times) if " " in own else own for own in row]
    return made


def copies_of(chance: Random, is_link: bool, size: int) -> Callable[[], tuple[int, ...]]:
    """Draws how many rows a thing has in each table."""
    if is_link:
        both = chance.choice([0.02, 0.1, 0.3, 0.6, 0.9, 1])
        only_left, repeats = chance.choice([0, 0, 0.1, 0.5, 0.5]), chance.choice([0, 0, 0, 0.2])

        def linked() -> tuple[int, ...]:
            sides = (
                (1, 1)
                if chance.random() < both
                else (1, 0)
                if chance.random() < only_left
                else (0, 1)
            )
            return tuple(side * (1 + (chance.random() < repeats)) for side in sides)

        return linked
    share = chance.choice([0, 0.02, 0.05, 0.15, 0.3, 0.6, 0.8, 1, 1])
    mean, is_skewed = chance.choice([0.01, 0.01, 0.5, 1, 2, 4, 9]), chance.random() < 0.15

    def within() -> tuple[int, ...]:
        if chance.random() >= share:
            return (1,)
        more = mean * (chance.paretovariate(1.1) - 1) if is_skewed else chance.expovariate(1 / mean)
        return (2 + min(int(more), size // 8),)

    return within


def few(chance: Random, share: float) -> tuple[int, ...]:
    return (1 + (chance.random() < share),)


def many(chance: Random, size: int, usual: int) -> tuple[int, ...]:
    return (1 + min(int(usual * (chance.paretovariate(0.9) - 1)), size // 6),)


def several(chance: Random, usual: float) -> tuple[int, ...]:
    return tuple(int(chance.expovariate(1 / usual) + 0.6) for _ in "ab")


def extra(world: World, always: int | None = None) -> Callable[[int], Callable[[int], str]]:
    """A column that says little or nothing of the thing: of the import, or of this one row."""
    chance = world.chance
    way, fill = chance.randrange(13), chance.choice([0.03, 0.1, 0.3, 1, 1, 1])
    way, fill = (way, fill) if always is None else (always, 1)
    labels = [
        f"{world.phrase(1, 8)} {world.code('9999')}" for _ in range(chance.choice([3, 12, 60]))
    ]
    home = chance.choice([None, chance.randrange(2)]) if always is None else None
    words, prefix = chance.sample(lists.WORDS, 70), world.code("AAA-")
    serial = counting(chance.randrange(10**5))

    def of_thing(entity: int) -> Callable[[int], str]:
        label, circle = chance.choice(labels), [world.last() for _ in range(8)]

        def cell(source: int) -> str:
            if chance.random() >= fill or (way > 3 and home not in (None, source % 2)):
                return ""
            return [
                lambda: labels[source % len(labels)],
                lambda: chance.choice(labels),
                lambda: f"2024-03-{chance.randint(1, len(labels) // 3):02} 0{source}:00:00",
                lambda: f"{world.day()} {chance.randrange(24):02}:{chance.randrange(60):02}:00",
                lambda: label if chance.random() < 0.8 else chance.choice(labels),
                lambda: chance.choice([world.phrase(2, 12), str(chance.randrange(999))]),
                lambda: ", ".join(
                    chance.choice([*circle, world.last()]) for _ in range(chance.randint(1, 3))
                ),
                lambda: str(entity * 7919 % 97),
                lambda: str(world.day()),
                lambda: f"{10 ** chance.uniform(0, 4):.{2 * (len(labels) > 3)}f}",
                lambda: f"{prefix}{next(serial) if len(labels) > 3 else world.code('999999')}",
                lambda: chance.choice(words[: len(labels)]),
                lambda: " ".join(chance.sample(words[: len(labels) + 6], 4)),
            ][way]()

        return cell

    return of_thing
