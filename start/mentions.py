"""Worlds in which no two rows of a thing say quite the same about it."""

from collections.abc import Sequence
from random import Random

from start import lists
from start.grids import Grids
from start.worlds import Thing, Titles, World


class Offers(Grids):
    """Siblings on a grid, each offered by shops that add words of their own."""

    keys = ("offer", "offer", "offer", "offer axis_0")
    rest = ("brand", "price", "price", "kind", "about")
    others, linked, logged = (0, 0, 0, 1, 1, 2, 3), 0.35, 0.45
    alike, fill_freely = (0.05, 0.3, 0.6, 0.8), True

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.stem = chance.choice([*self.stems()[:3], lambda _: self.phrase(2, 6)])
        self.patter = self.skewed(lists.WORDS + lists.JARGON, 15)
        self.shop = self.skewed([f"{self.proper()} {self.phrase(0, 3)}" for _ in range(60)], 4)
        self.coded, self.kept = chance.choice([0, 0.1, 0.4, 0.8]), chance.uniform(0.65, 1)
        self.chatty = chance.choice([0.3, 1, 2, 4])
        self.shape = chance.choice(["AA-999", "AAAA9999A", "999.99.99.999", "AAA-A999-999A"])

    def like(self, other: Thing) -> Thing:
        chance, model = self.chance, other.get("model") or self.code(self.shape)
        at = chance.randrange(len(model) // 2, len(model))
        own = {"model": model[:at] + self.code(self.shape[at:]), "offer": other["stem"]}
        features = other.get("features") or [self.word() for _ in range(chance.randint(2, 9))]
        thing = super().like(other) | own | {"features": features}
        return thing | {"offer": thing["variant"]}


class Mentions(Titles):
    """A name within a longer line, as on a letterhead, a paper or a bank statement."""

    keys: Sequence[str] = ("mention",)
    alike: Sequence[float] = (0.05, 0.15, 0.3)
    linked, logged = 0.2, 0.6

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        heads, field = chance.sample(lists.WORDS, 5), self.skewed(lists.JARGON, 20, 400)
        self.unit = self.skewed(
            [
                f"{chance.choice(heads)} of {field()}"
                + chance.choice(["", f" {field()}", f" and {field()} {field()}"])
                for _ in range(900)
            ],
            4,
        )
        self.country = self.skewed([*lists.countries().values()], 1, 40)

    def new(self) -> Thing:
        thing = self.address() | super().new() | {"country": self.country()}
        if self.chance.random() < 0.5:  # named after its town
            shape = self.chance.choice(["{t} of {c}", "{c} {t}", "{c} {t} of {w}", "{c} {w} {t}"])
            parts = [(s, thing["town"] if s == "{c}" else self.filled(s)) for s in shape.split()]
            thing |= {"parts": parts, "title": " ".join(text for _, text in parts)}
        return thing | {"mention": thing["title"]}

    def like(self, other: Thing) -> Thing:
        thing = super().like(other)
        thing |= {name: other[name] for name in ("town", "country") if self.chance.random() < 0.6}
        return thing | {"mention": thing["title"]}


class Careers(Mentions):
    """The works of people who share a name. Each has a circle, some topics and an employer."""

    keys = ("person team topic", "person team", "person team topic mention", "person mention topic")
    rest = ("outlet", "outlet", "season", "mention", "kind")
    others, linked, logged, alike = (0, 1, 2, 3), 0.0, 1.0, (0.3, 0.6, 0.8, 0.9)

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.outlet = self.skewed([self.phrase(1, 6) for _ in range(500)], 20)

    def new(self) -> Thing:
        count = self.chance.randint(3, 20)
        return super().new() | {
            "person": f"{self.first()} {self.last()}",
            "team": [f"{self.first()} {self.last()}" for _ in range(count)],
            "topic": [self.word() for _ in range(count + 3)],
            "outlet": [self.outlet() for _ in range(count // 2)],
            "season": self.chance.randrange(1990, 2020),
        }

    def like(self, other: Thing) -> Thing:
        return self.new() | {"person": other["person"]}


class Transliterated(World):
    """Names that one source writes in Latin letters, and another in a script of its own."""

    rest, others, linked = ("kind", "year"), (0, 0, 0, 1), 0.7

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.name = self.skewed(chance.choice(lists.names_by_script()), 200)
        self.lengths = chance.choice([[1, 2, 2, 2, 3], [2], [1, 1, 2]])

    def new(self) -> Thing:
        return self.named([self.name() for _ in range(self.chance.choice(self.lengths))])

    def like(self, other: Thing) -> Thing:
        return self.named([self.name(), *other["parts"][1:]])

    def named(self, parts: list[tuple[str, str]]) -> Thing:
        latin, foreign = map(" ".join, zip(*parts, strict=True))
        own = {"kind": self.group(), "year": str(self.day().year)}
        return own | {"parts": parts, "title": latin, "aliases": [foreign]}
