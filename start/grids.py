"""Worlds whose things are alike by design: siblings on a grid of variants, and messages."""

import math
from collections.abc import Callable, Sequence
from random import Random

from start import lists
from start.worlds import Thing, World

_COLOURS = "black white silver red blue green navy grey gold pink"
_SIZES = {"s": "small", "m": "medium", "l": "large", "xl": "x-large", "xs": "x-small"}
_UNITS = "gb mg ml kg oz mm cm w v pk in tb g"
_ROMAN = "I II III IV V VI VII VIII IX X XI XII XIII XIV"
_WAYS = "street road avenue drive lane court place"
_ENDINGS = "ltd inc llc l.p. gmbh limited co"
# One variant's spellings. The first is the usual one.
Spellings = tuple[str, ...]


class Grids(World):
    """A thing is a stem and a place on each of a few axes, and shares its stem with siblings."""

    keys: Sequence[str] = (*["variant"] * 6, "variant maker", "stem axis_0", "stem axis_0 axis_1")
    rest: Sequence[str] = ("brand", "price", "price", "town", "postcode", "number", "kind", "about")
    others: Sequence[int] = (0, 0, 0, 1, 1, 2, 2, 3)
    linked, fill_freely = 0.25, False
    alike: Sequence[float] = (0.3, 0.6, 0.8, 0.9, 0.95, 0.98)

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.axes = chance.sample(self.some_axes(), chance.choice([1, 1, 2, 2, 2, 3]))
        self.brand = self.skewed([self.proper() for _ in range(100)], 3)
        self.line = self.skewed([self.phrase(1, 3) for _ in range(80)], 2)
        self.usual_type = self.type()
        self.stem = chance.choice(self.stems())
        self.first_axis_leads = chance.random() < 0.3
        self.ending = chance.choice(["", "", "", *_ENDINGS.split()])
        self.maker = self.skewed([self.last() for _ in range(30)], 3)
        self.spread = chance.choice([0, 0.05, 0.5, 1])
        self.praise, self.praised = self.skewed(lists.WORDS, 1, 6), chance.choice([0] * 5 + [0.15])

    def stems(self) -> list[Callable[[Thing], str]]:
        chance = self.chance
        return [
            lambda own: f"{own['brand']} {self.line()}",
            lambda own: f"{own['brand']} {self.word()} {self.code('A99')}",
            lambda own: f"{own['brand']} {self.phrase(1, 4)} {self.line()}",
            lambda own: self.proper(),
            lambda own: self.phrase(1, 4),
            lambda own: f"{self.road()} {chance.choice(_WAYS.split())}",
            lambda own: f"{self.road()} {chance.choice(_WAYS.split())} {own['town']}",
            lambda own: f"{self.type()} of {self.proper()}",
            lambda own: f"{self.usual_type} of {self.proper()}",
            lambda own: f"{self.first()} {self.last()} {self.phrase(1, 3)}",
            lambda own: f"{chance.randint(1, 99)} {self.road()} {chance.choice(_WAYS.split())}",
        ]

    def some_axes(self) -> list[list[Spellings]]:
        chance, count = self.chance, round(2 * 15 ** self.chance.random() ** 1.5)
        unit, mark = chance.choice(_UNITS.split()), chance.choice(["", "", "", "vol ", "no ", "#"])
        amounts = chance.choice([[2**at for at in range(10)], [0.5, 1, 2.5, 5, 10, 25, 50, 100]])
        start, base = chance.choice([1, 1, 1, 100, 1990]), self.code(chance.choice(["AA-99", "A9"]))
        words = chance.sample(lists.WORDS + lists.JARGON + [*lists.ABBREVIATIONS] * 9, count)
        return [
            [(f"{mark}{at}", str(at)) for at in range(start, start + 2 * count)],
            [(str(at),) for at in range(start + 50, start + 50 + 2 * count, 2)],
            [(f"{words[0]} {at}", str(at), f"{words[0][:2]} {at}") for at in range(1, count + 3)],
            [(f"{unit}{2 * at}", f"{unit} {2 * at}") for at in range(2, count + 4)],
            [
                (f"{a}x{b}", f"{a} x {b}")
                for a in (4, 6, 8, 12)
                for b in range(10, 5 * count + 6, 5)
            ],
            [(own,) for own in _ROMAN.split()[: count + 2]],
            [
                (f"{own} {unit}", f"{own}{unit}")
                for own in chance.sample(amounts, min(count + 1, 8))
            ],
            [(own, lists.shortened(own, chance)) for own in _COLOURS.split()[: count + 1]],
            [(own, lists.shortened(own, chance)) for own in words],
            [("",), *((own, lists.shortened(own, chance)) for own in words[:3])],
            [("",), ("plus", "plus"), *((own,) for own in words[: count // 4])],
            [("",), *((own,) for own in words[:2])],
            [("",), *((f"{own} {words[0]}",) for own in words[1:3]), (words[-1],)],
            [*_SIZES.items()],
            [(words[0][0] + words[0][1] * at,) for at in range(4)],
            [(own,) for own in "abcdefgh"[: count + 1]],
            [(f"{base}{at}", f"{base}{at}".replace("-", "")) for at in range(count + 1)],
        ]

    def new(self) -> Thing:
        own = self.address() | {"brand": self.brand(), "kind": self.group()}
        own |= {"about": self.phrase(4, 20)}
        return self.like(own | {"stem": self.stem(own), "log_price": self.chance.uniform(1, 7)})

    def like(self, other: Thing) -> Thing:
        chance = self.chance
        places = [chance.choice(axis) for axis in self.axes]
        if "places" in other and chance.random() < 0.6:  # a step along one axis
            at = chance.randrange(len(places))
            places = [*other["places"][:at], places[at], *other["places"][at + 1 :]]
        price = round(2.7 ** (other["log_price"] + chance.gauss(0, self.spread)), 2)
        own = {"places": places, "price": price, "number": self.code("9" * self.digits)}
        own["maker"] = self.maker()
        own |= {"axis_0": places[0], "axis_1": (" ".join(each[0] for each in places[1:]),)}
        if chance.random() < 0.3:
            own["postcode"] = other["postcode"][:-2] + self.code("99")
        return other | own | {"variant": (other["stem"], *(each[0] for each in places))}


class Families(Grids):
    """A full grid in a list that is kept with care: rows of one thing differ in style alone.

    Its names recur, and some are spelt nearly alike. All share the same few words around them.
    """

    keys, others, linked = ("variant", "variant", "variant", "stem axis_0"), (0, 0, 0, 1, 2), 0.3
    alike = (0, 0.3)

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        usual = [*lists.ABBREVIATIONS] * 3 + chance.sample(lists.WORDS, 100) + ["the", "of"] * 30
        self.frame = chance.sample(usual, chance.randint(1, 4))
        sorts = [("",), *((own, lists.shortened(own, chance)) for own in chance.sample(usual, 3))]
        self.axes = chance.choice([self.axes[:2], self.axes[:2], [sorts], [sorts, self.axes[0]]])
        room = size * chance.uniform(0.7, 2.5) / math.prod(map(len, self.axes))
        names, near = [self.proper()], chance.choice([0, 0.1, 0.3, 0.6])
        while len(names) < max(room, 3):
            is_near = chance.random() < near
            names.append(self.resembling(chance.choice(names)) if is_near else self.proper())
        at, self.ending = chance.randint(0, len(self.frame)), ""
        self.stem = lambda _: " ".join([*self.frame[:at], chance.choice(names), *self.frame[at:]])

    def resembling(self, name: str) -> str:
        chance, other, half = self.chance, self.proper().lower(), len(name) // 2
        twice_off = lists.mistyped(lists.mistyped(name, chance), chance)
        ends = name[: half + 1] + other[-half:], other[:half] + name[half - 1 :]
        return chance.choice([*ends, twice_off, name[:half] + other[:2] + name[half + 2 :]])


class Messages(World):
    """What many people write about one matter, each between a greeting and a footer."""

    keys = ("message",)
    rest, others, linked, logged = ("kind",), (0, 0, 1), 0.0, 0.7

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.greetings = ["", *(self.phrase(1, 3) for _ in range(chance.randint(1, 8)))]
        self.footers = ["", *(self.phrase(2, 22) for _ in range(chance.randint(1, 8)))]
        self.openings = [self.phrase(1, 3) for _ in range(5)]
        self.length, self.numbered = chance.choice([4, 6, 12]), chance.choice([0, 0.3, 0.8])

    def new(self) -> Thing:
        opening = self.chance.choice([*self.openings, *[""] * 5])
        return {"message": f"{opening} {self.phrase(3, self.length)}".strip(), "kind": self.group()}

    def like(self, other: Thing) -> Thing:
        words = other["message"].split()
        return self.new() | {"message": " ".join([*words[: len(words) // 2], self.phrase(2, 4)])}
