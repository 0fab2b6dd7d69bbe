"""Worlds in which different things agree in most of their columns, or of their words."""

from random import Random

from start.worlds import People, Thing, Titles

_OF_A_HOME = "last street town postcode phone email kind group day"
_OF_A_BATCH = "title brand kind group day price region about"
# What tells the things of one lot apart, and what they may share.
_LOTS = [
    *[("first born", _OF_A_HOME)] * 3,
    ("first", _OF_A_HOME),
    ("person born", "street town postcode phone email kind group"),
    *[("number", _OF_A_BATCH), ("number person", _OF_A_BATCH)] * 2,
    *[("brand town price", "title about kind group")] * 2,
    ("number year brand", "title person kind group"),
]


class Lots(People):
    """A household, a batch of machines, a book's editions: each has a few values of its own."""

    linked, logged, fill_freely, alike = 0.15, 0.0, False, (0.5, 0.65, 0.8, 0.93)

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        own, shared = map(str.split, chance.choice(_LOTS))
        self.own, self.keys, self.rest = own, (" ".join([*own, shared[0]]),), shared[1:]
        self.others = (3, 5, 8, 8)
        self.loyalty = {name: chance.choice([0.5, 0.9, 1, 1, 1]) for name in shared[1:]}
        self.brand = self.skewed([self.proper() for _ in range(100)], 15)
        self.in_series = chance.choice([0, 4, 6])

    def new(self) -> Thing:
        chance = self.chance
        own = {"title": self.phrase(1, 4), "about": self.phrase(8, 25), "brand": self.brand()}
        own |= {"kind": self.group(), "group": self.group(), "number": self.code("A9AA999999")}
        more = {"day": self.day(), "price": round(10 ** chance.uniform(0, 3.5))}
        return super().new() | own | more | {"year": str(self.day().year)}

    def like(self, other: Thing) -> Thing:
        new, start = self.new(), self.in_series
        new["number"] = other["number"][:start] + new["number"][start:]
        if "born" in self.own:
            new["person"] = f"{new['first']} {other['last']}"
        strays = [name for name, share in self.loyalty.items() if self.chance.random() > share]
        return other | {name: new[name] for name in (*self.own, *strays)}


class Indexed(Titles):
    """Short names of common words, which some lists write with the last word first."""

    linked, logged, others, alike = 0.85, 0.0, (0,), (0.3, 0.6, 0.8)

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.pattern = self.skewed(["{w} {t}", "{p} {t}", "{w} {w} {t}", "{p} {w} {t}"], 4)
        self.slots["t"] = self.skewed([self.word() for _ in range(150)], 20)
