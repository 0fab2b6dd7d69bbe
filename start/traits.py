"""What can be said of a thing, each with the ways in which sources write it down."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any, NamedTuple

from start import lists
from start.grids import Grids, Spellings
from start.writing import Habit

Writer = Callable[[Any], str]
_CODES = ["AA-999999", "99999999", "AA99AAA", "9" * 13, "A9999-9999", "AAA9AA99999", "99-99999999"]
_LEGAL = ["", "", "", "ltd", "inc", "company", "limited", "gmbh", "corporation"]


class Trait(NamedTuple):
    """`draw` is given the number of a thing's family. `writer` makes one more source's way."""

    draw: Callable[[int], Any]
    writer: Callable[[], Writer]


class Traits:
    """For one table. Each method makes a new trait.

    Args:
        care: About how often a value is written in another way.
    """

    def __init__(self, world: Grids, care: float) -> None:
        self.world, self.chance, self.care = world, world.chance, care
        self.slips = care * self.chance.choice([0.05, 0.2, 0.5])

    def any_of(self, names: str, **how: Any) -> Trait:
        return getattr(self, self.chance.choice(names.split()))(**how)

    def styled(self, name: str, draw: Callable[[], Any], drift: float = 0) -> Trait:
        chance = self.chance
        typos = min(self.slips * chance.expovariate(1), 0.4) * (0.3 if name == "number" else 1)
        rewording = min(self.care * chance.expovariate(1), 0.6)
        form = chance.random() if chance.random() < 0.5 else None

        def writer() -> Writer:
            habit = Habit(self.world, name, typos, rewording, drift)
            habit.form, habit.is_renamed = habit.form if form is None else form, False
            return lambda value: habit.written({name: value})

        return Trait(lambda _: draw(), writer)

    def spelt(self, draw: Callable[[int], Spellings]) -> Trait:
        """Each source has its usual spelling, so two of them may never agree."""
        chance = self.chance
        strays, differ = min(2 * self.care * chance.expovariate(1), 0.9), chance.random() < 0.4

        def writer() -> Writer:
            usual = chance.randrange(6) * differ * (self.care > 0)
            return lambda own: (
                chance.choice(own) if chance.random() < strays else own[usual % len(own)]
            )

        return Trait(draw, writer)

    def label(self) -> Trait:
        """With a short form, and perhaps a synonym or a code."""
        chance, world = self.chance, self.world
        words = [world.phrase(1, chance.choice([1, 1, 2])) for _ in range(40)]
        other = chance.choice([str, str, lambda _: world.word(), lambda _: world.code("99")])
        spellings = [(own, lists.shortened(own, chance), other(own)) for own in words]
        draw = world.skewed(spellings, 2, chance.choice([4, 12, 40]))
        return self.spelt(lambda _: draw())

    def axis(self) -> Trait:
        """A size, a colour, a year. Families may each have another, and leave out the usual."""
        chance, has_usual = self.chance, self.chance.random() < 0.15

        @cache
        def of_sort(_: int) -> list[Spellings]:
            first, *rest = chance.choice(self.world.some_axes())
            return [(*first, "")] * (1 + len(rest)) + rest if has_usual else [first, *rest]

        sorts = chance.choice([1, 1, 3, 10])
        return self.spelt(lambda family: chance.choice(of_sort(family % sorts)))

    def name(self) -> Trait:
        """Of a firm, a product, a post or a work. Its words may be few, and recur."""
        chance, world = self.chance, self.world
        usual = [*lists.ABBREVIATIONS] * 4 + chance.sample(lists.WORDS + lists.JARGON, 400)
        word, ending = world.skewed(usual, 8, 300), lambda: chance.choice(_LEGAL)
        parts = chance.choice(
            [
                *([world.proper, word, ending], [world.proper, word, word], [world.proper]),
                *([world.type, world.proper], [word, word], [word, word, word]),
                *([world.brand, word, lambda: world.code("A999")], [lambda: world.phrase(1, 6)]),
                [world.type, world.first, world.last],
            ]
        )

        def draw() -> str:
            return " ".join(" ".join(part() for part in parts).split())

        return self.styled(chance.choice(["stem", "stem", "maker"]), draw)

    def person(self) -> Trait:
        return self.styled("person", lambda: f"{self.world.first()} {self.world.last()}")

    def town(self) -> Trait:
        return self.styled("town", lambda: self.world.town()["name"])

    def street(self) -> Trait:
        return self.styled("street", lambda: self.world.address()["street"])

    def phone(self) -> Trait:
        return self.styled("phone", lambda: self.world.address()["phone"])

    def email(self) -> Trait:
        world = self.world

        def draw() -> str:
            return lists.romanised(f"{world.first()[0]}{world.last()}@{world.host()}.com").lower()

        return self.styled("email", draw)

    def prose(self) -> Trait:
        return self.styled("about", lambda: self.world.phrase(5, 20))

    def day(self, drift: float = 0) -> Trait:
        return self.styled("day", self.world.day, drift)

    def amount(self, drift: float = 0) -> Trait:
        chance, middle, digits = self.chance, self.chance.uniform(1, 3), self.chance.choice([0, 2])
        return self.styled("price", lambda: round(10 ** chance.gauss(middle, 0.6), digits), drift)

    def degrees(self) -> Trait:
        world = self.world
        return self.styled("north", lambda: world.town()["latitude"] + world.chance.random() / 9, 1)

    def code(self) -> Trait:
        """At random, or counted up within a family or the whole table."""
        chance, world, counts = self.chance, self.world, Counter[int]()
        pattern, counted = chance.choice(_CODES), chance.choice([0, 0, 1, 10**6])
        start = cache(lambda _: world.code(pattern[:-4]) + chance.choice("123456"))

        def draw(family: int) -> str:
            if not counted:
                return start(0)[:2] + world.code(pattern[2:])
            counts[family % counted] += chance.randint(1, 3)
            return f"{start(family % counted)}{counts[family % counted]:03}"

        return self.styled("number", str)._replace(draw=draw)


def line(parts: list[tuple[Writer, float]], world: Grids, care: float) -> Callable[[list], str]:
    """One source's way to put several values in a cell. Each has a chance of being left out."""
    chance = world.chance
    order, shuffled = [*range(len(parts))], chance.choice([0, 0, 0.2, 1]) * (care > 0)
    if chance.random() < care:
        chance.shuffle(order)
    chatty, is_terse = chance.choice([0, 0, 0, 0.2, 0.6]) * (care > 0), chance.random() < care / 3

    def write(values: list) -> str:
        kept = [at for at in order if chance.random() >= parts[at][1]]
        words = [parts[at][0](values[at]) for at in kept]
        if chance.random() < shuffled:
            chance.shuffle(words)
        if chance.random() < chatty:
            words.insert(chance.choice([0, len(words)]), world.praise())
        found = " ".join(words).split()
        if is_terse:
            found = [lists.shortened(own, Random(own)) if own.isalpha() else own for own in found]
        return " ".join(found)

    return write
