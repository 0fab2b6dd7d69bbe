"""Kinds of things that tables list. Each world makes things, and look-alikes that are other things.

A thing maps the names of its fields to their true values. `STYLES` says how each may be rewritten.
"""

import string
from bisect import bisect
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from random import Random
from typing import Any

import numpy as np

from start import lists

Thing = dict[str, Any]
STYLES = {
    name: style
    for style, names in {
        "given": "first middle",
        "title": "title maker",
        "word": "last town country brand job group kind venue artist album region",
        "person": "person",
        "people": "authors",
        "variant": "variant",
        "stem": "stem",
        "axis": "axis_0 axis_1",
        "message": "message",
        "listing": "listing",
        "offer": "offer",
        "mention": "mention",
        "team": "team",
        "topic": "topic",
        "one_of": "outlet",
        "season": "season",
        "answer": " ".join(f"answer_{at}" for at in range(14)),
        "contents": "contents",
        "specification": "specification",
        "street": "street",
        "prose": "about",
        "date": "born day",
        "phone": "phone fax",
        "email": "email site",
        "code": "postcode number model year house",
        "amount": "price",
        "degrees": "north east",
    }.items()
    for name in names.split()
}
_WAYS = "street road avenue boulevard drive lane court place square terrace crescent"
_FIRMS = "company corporation incorporated limited brothers group services international llc gmbh"
_TYPES = "center school academy hospital institute university association theatre laboratories"


class World:
    """A kind of thing, and how its tables tend to be.

    Attributes:
        keys: A table has one of these groups of fields, and one of `others` counts of the `rest`.
        linked, logged: The share of tables that are two, and of those with a row for each event.
        alike: A table has one of these shares of things that resemble an earlier one.
        fill_freely: Whether values stray into other fields, and rows may be nearly empty.
    """

    keys: Sequence[str] = ("title",)
    rest: Sequence[str] = ()
    others: Sequence[int] = (0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8)
    linked, logged, fill_freely = 0.4, 0.07, True
    alike: Sequence[float] = (0, 0.05, 0.15, 0.3, 0.6, 0.8)

    def __init__(self, chance: Random, size: int) -> None:
        self.chance, self.size = chance, size
        scripts = lists.OTHER_SCRIPTS if chance.random() < 0.08 else lists.LOCALES
        locales = chance.sample(scripts.split(), 1 if "ru_RU" in scripts else chance.randint(1, 6))
        given, family = ([n for own in locales for n in lists.people(own)[at]] for at in (0, 1))
        given += [name.title() for name in lists.NICKNAMES] * (chance.random() < 0.4)
        few = 50 if chance.random() < 0.15 else None
        self.first, self.last = self.skewed(given, 20, few), self.skewed(family, 20, few)
        self.town = self.skewed(lists.towns(), 4, chance.choice([12, 60, 500, 30000]))
        self.proper = self.skewed(family + lists.town_names(), 300, 9000)
        self.word = self.skewed(lists.WORDS + lists.JARGON, 150)
        self.type = self.skewed(_TYPES.split() + chance.sample(lists.WORDS, 20), 2, 14)
        self.road = self.skewed(family + lists.WORDS, 12)
        self.job, self.group = self.skewed(lists.JOBS, 4), self.skewed(lists.WORDS, 2, 12)
        self.host = self.skewed(family, 2)
        self.area = self.skewed([f"{code:03}" for code in range(200, 999)], 1, 30)
        self.days, self.has_letters = chance.choice([90, 700, 9000, 25000]), chance.random() < 0.4
        # Some lists place an address at the middle of its town.
        self.scatter = chance.choice([0, 0.03, 0.03])
        self.digits, self.zones = chance.randint(5, 10), chance.choice([3, 30, 900])

    def skewed(self, items: Sequence, least: int, most: int | None = None) -> Callable[[], Any]:
        """Draws from some of the items, a few of them far more often than the others."""
        most = min(most or len(items), len(items))
        least = min(least, most)
        count = round(least * (most / least) ** self.chance.random() ** 0.4)
        some = np.random.default_rng(self.chance.getrandbits(32)).choice(len(items), count, False)
        weights = np.cumsum(np.arange(2, count + 2) ** -self.chance.uniform(0.2, 1.1)).tolist()
        return lambda: items[some[bisect(weights, self.chance.random() * weights[-1])]]

    def new(self) -> Thing:
        raise NotImplementedError

    def like(self, other: Thing) -> Thing:
        raise NotImplementedError

    def sharing(self, other: Thing, names: str, share: float = 0.9) -> Thing:
        kept = [name for name in names.split() if self.chance.random() < share]
        return self.new() | {name: other[name] for name in kept}

    def code(self, pattern: str) -> str:
        sets = {"9": string.digits, "A": string.ascii_uppercase}
        return "".join(self.chance.choice(sets.get(each, each)) for each in pattern)

    def day(self) -> date:
        return date(2020, 1, 1) - timedelta(self.chance.randrange(self.days))

    def phrase(self, least: int, most: int) -> str:
        return " ".join(self.word() for _ in range(self.chance.randint(least, most)))

    def address(self) -> Thing:
        chance, town = self.chance, self.town()
        house, zone = str(round(10 ** chance.uniform(0, 3.7))), chance.randrange(self.zones)
        side = chance.choice(["north ", "south ", "east ", "west "] + [""] * 8)
        area = f"{town['geonameid'] % 9000 * 10 + zone + 1000:05}"
        return {
            "house": house,
            "street": f"{house} {side}{self.road()} {chance.choice(_WAYS.split())}",
            "town": town["name"],
            "region": town["timezone"].rpartition("/")[2],
            "postcode": f"{town['name'][:2]}{zone % 30} {self.code('9AA')}"
            if self.has_letters
            else area,
            "phone": self.area() + self.code("9999999"),
            "north": town["latitude"] + chance.gauss(0, self.scatter),
            "east": town["longitude"] + chance.gauss(0, self.scatter),
        }


class People(World):
    keys: Sequence[str] = (*["first last"] * 2, "person", "person email", "first middle last")
    others: Sequence[int] = (0, 1, 2, 3, 3, 4, 4, 5, 5, 6, 7, 9)
    linked = 0.25
    rest: Sequence[str] = (
        "born",
        "born",
        "street",
        "town",
        "postcode",
        "phone",
        "email",
        "number",
        "job",
        "group",
        "region",
        "house",
        "year",
    )

    def new(self) -> Thing:
        born = date(2002, 1, 1) - timedelta(self.chance.randrange(min(self.days * 20, 25000)))
        own = {"born": born, "year": str(born.year), "job": self.job(), "group": self.group()}
        own |= {"middle": self.first(), "number": self.code("9" * self.digits)}
        return self.named(self.address() | own, self.first(), self.last())

    def named(self, thing: Thing, first: str, last: str) -> Thing:
        chance = self.chance
        whole = f"{first}.{last}", first + last
        user = chance.choice([*whole, first[0] + last, first, last + first[0]])
        user += chance.choice(["", "", self.code("99"), self.code("999")])
        email = lists.romanised(f"{user}@{self.host()}.com").lower().replace(" ", "")
        return thing | {"first": first, "last": last, "person": f"{first} {last}", "email": email}

    def like(self, other: Thing) -> Thing:
        if self.chance.random() < 0.2:  # a namesake
            return self.named(
                self.sharing(other, "town region", 0.5), other["first"], other["last"]
            )
        home = self.sharing(other, "house street town postcode phone region", 0.95)
        last = other["last"] if self.chance.random() < 0.85 else home["last"]
        return self.named(home, home["first"], last)


class Firms(World):
    others, logged = (0, 0, 1, 2, 2, 3, 3, 4, 5, 6, 8), 0.35
    rest = (
        "street",
        "street",
        "street",
        "town",
        "postcode",
        "phone",
        "phone",
        "fax",
        "site",
        "kind",
        "person",
        "north east",
        "brand",
        "number",
        "region",
        "about",
    )

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.owner = self.skewed([self.name() for _ in range(200)], 5)
        self.owned = chance.choice([0, 0, 0.3, 0.7])

    def name(self) -> str:
        chance = self.chance
        start = chance.choice([self.proper(), self.proper(), self.phrase(1, 2), self.last()])
        middle = chance.choice(["", "", self.word(), self.proper(), f"and {self.last()}"])
        end = chance.choice([self.type(), self.type(), chance.choice(_FIRMS.split()), ""])
        return " ".join(f"{start} {middle} {end}".split())

    def new(self) -> Thing:
        name, owner = self.name(), self.owner()
        site = lists.romanised(name).lower().replace(" ", "")[:14]
        return self.address() | {
            "title": f"{owner} - {name}" if self.chance.random() < self.owned else name,
            "brand": owner,
            "fax": self.area() + self.code("9999999"),
            "site": f"www.{site}.com",
            "kind": self.group(),
            "person": f"{self.first()} {self.last()}",
            "number": self.code("9" * self.digits),
            "about": self.phrase(4, 20),
        }

    def like(self, other: Thing) -> Thing:
        chance = self.chance
        if chance.random() < 0.25:  # a neighbour
            return self.sharing(other, "town postcode region north east") | {
                "street": f"{chance.randrange(999)} {other['street'].partition(' ')[2]}"
            }
        branch = self.sharing(other, "brand site kind person about town region", 0.7)
        if chance.random() < 0.1:
            branch["phone"] = other["phone"]
        stem = other["title"].partition(" - ")[0]
        return branch | {"title": chance.choice([stem, f"{stem} - {self.proper()}"])}


class Places(World):
    rest = ("north east", "north east", "north east", "country", "region", "price", "kind")

    def new(self) -> Thing:
        town = self.chance.choice(lists.towns())
        return {
            "title": town["name"],
            "aliases": town["alternatenames"],
            "north": town["latitude"],
            "east": town["longitude"],
            "country": lists.countries().get(town["countrycode"], ""),
            "region": town["timezone"].rpartition("/")[2],
            "price": float(town["population"]),
            "kind": self.group(),
        }

    def like(self, other: Thing) -> Thing:
        chance = self.chance
        thing: Thing = self.new() | {"aliases": []}
        if chance.random() < 0.4:
            return thing | {"title": other["title"]}
        near = {name: other[name] + chance.gauss(0, 0.3) for name in ("north", "east")}
        if chance.random() < 0.3:
            thing["title"] = f"{chance.choice(['north', 'new', 'port'])} {other['title']}"
        return thing | near | {"country": other["country"], "region": other["region"]}


class Products(World):
    rest: Sequence[str] = ("brand", "price", "price", "about", "about", "model", "kind", "number")

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.brand = self.skewed([self.proper() for _ in range(300)], 5)
        self.kind = self.skewed([self.phrase(1, 3) for _ in range(150)], 5)
        self.coded = chance.choice([0, 0.5, 0.9, 1, 1])

    def new(self) -> Thing:
        chance = self.chance
        model = self.code(chance.choice(["AA-999", "AAA9999A", "A99", "AA-AA999A", "999999"]))
        variant = chance.choice(["black", "white", f"{chance.randrange(64)} gb", "", "", "2008"])
        parts = {"brand": self.brand(), "kind": self.kind(), "line": self.phrase(0, 3)}
        parts |= {"model": model, "variant": variant, "told": self.phrase(3, 40)}
        return self.listed(parts | {"has_code": chance.random() < self.coded}, chance.uniform(1, 7))

    def listed(self, parts: Thing, log_price: float) -> Thing:
        words = [parts[name] for name in ("brand", "line", "variant", "kind")]
        title = " ".join(" ".join(words + [parts["model"]] * parts["has_code"]).split())
        about = f"{title} {parts['told']}" if self.has_letters else parts["told"]
        own = {"title": title, "about": about, "log_price": log_price}
        return parts | own | {"price": round(2.7**log_price) - 0.01, "number": self.code("9" * 12)}

    def like(self, other: Thing) -> Thing:
        chance, fresh, model = self.chance, self.new(), other["model"]
        at = chance.randrange(len(model) // 2, len(model))
        model = model[:at] + self.code("9" if model[at].isdigit() else "A") + model[at + 1 :]
        changed = chance.sample(["variant", "line", "told", "kind"], chance.randint(1, 2))
        parts = other | {name: fresh[name] for name in changed} | {"model": model}
        return self.listed(parts, other["log_price"] + chance.choice([0, chance.gauss(0, 0.4)]))


class Listings(Products):
    """Products as shops offer them: each shop writes its own title and its own description."""

    keys = ("listing",)
    rest = ("specification", "specification", "specification", "price", "price", "brand", "kind")

    def listed(self, parts: Thing, log_price: float) -> Thing:
        thing = super().listed(parts, log_price)
        if "features" not in parts or self.chance.random() < 0.3:
            thing["features"] = [self.feature() for _ in range(self.chance.randint(4, 25))]
        return thing | {"listing": thing["title"], "specification": ""}

    def feature(self) -> str:
        amount = round(10 ** self.chance.uniform(0, 2.5))
        return self.chance.choice(
            [self.word(), self.word(), self.group(), f"{amount} {self.group()}"]
        )


class Works(World):
    """Papers, books and songs."""

    keys, linked = ("title", "title", "title artist", "title artist contents"), 0.3
    logged = 0.2
    rest = ("authors", "authors", "artist", "album", "venue", "year", "year", "price", "kind")

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.author = self.skewed(
            [f"{self.first()} {self.last()}" for _ in range(size + 9)], size // 4 + 2
        )
        self.venue = self.skewed([f"journal of {self.phrase(1, 4)}" for _ in range(99)], 3)
        self.length = chance.choice([3, 6, 12])

    def new(self) -> Thing:
        chance = self.chance
        return {
            "title": self.phrase(self.length // 3, self.length),
            "authors": [self.author() for _ in range(chance.randint(1, 4))],
            "artist": self.author(),
            "album": self.phrase(1, 4),
            "venue": self.venue(),
            "year": str(self.day().year),
            "price": float(chance.randrange(90, 400)),
            "kind": self.group(),
            "contents": [self.phrase(1, 4) for _ in range(chance.randint(2, 14))],
        }

    def like(self, other: Thing) -> Thing:
        thing, words = (
            self.sharing(other, "authors artist album venue year", 0.7),
            other["title"].split(),
        )
        way, parts = self.chance.random(), other["contents"]
        if way < 0.4:
            kept = self.chance.sample(words, len(words) // 2)
            thing["title"] = " ".join([*kept, self.phrase(1, self.length // 2 + 1)])
        elif way < 0.6:  # another volume
            thing["title"] = f"{other['title']} {self.group()} {self.chance.randint(1, 9)}"
        thing["contents"] += self.chance.sample(parts, len(parts) // 3 * (way > 0.85))
        return thing


class Transfers(World):
    keys = ("title day price", "person day price", "title price")
    rest, others, alike = ("kind", "number"), (0, 0, 1, 2), (0.05, 0.3, 0.6, 0.8)

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        self.recurring = chance.choice([0.1, 0.5, 0.8])

    def new(self) -> Thing:
        chance = self.chance
        person = f"{self.first()} {self.last()}"
        who = chance.choice([person, self.proper(), " ".join(self.code("AAA"))])
        return {
            "title": f"{who} {self.group()} {chance.choice(['', '', self.code('A99A9')])}".strip(),
            "person": person,
            "day": self.day(),
            "price": round(10 ** chance.gauss(2.5, 1), chance.choice([0, 2, 2, 2])) + 1,
            "kind": self.group(),
            "number": self.code("9" * self.digits),
        }

    def like(self, other: Thing) -> Thing:
        thing, way = self.sharing(other, "title person kind"), self.chance.random()
        if way < self.recurring:  # a standing order
            month = other["day"].replace(day=min(other["day"].day, 28), month=thing["day"].month)
            later = other["day"] + timedelta(self.chance.choice([7, 14, 28, 365]))
            day = self.chance.choice([month, month, later])
            return other | {"number": thing["number"], "day": day}
        if way < self.recurring + 0.2:  # a refund
            day = self.chance.choice([other["day"], thing["day"]])
            return other | {"number": thing["number"], "price": -other["price"], "day": day}
        return thing


class Titles(World):
    """Names of institutions, teams, events and works, as an encyclopaedia has them."""

    rest: Sequence[str] = ("kind", "town", "year")
    others: Sequence[int] = (0, 0, 0, 0, 1)
    linked, logged = 0.6, 0.15

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        slots = ["{p}", "{p}", "{p} {p}", "{w}", "{w} {w}", "{f} {l}", "{w} {p}", "{c} {w}"]
        shapes = ["{} {t}", "{} {t}", "{t} of {}", "{} {t} ({c})", "{y} {} {t}", "{} {w} {t}", "{}"]
        shapes += ["{t} of the {}", "the {} {t}", "{w} {w} {t}", "{t} for {w} and {w}"]
        shapes += ["{w} {t} of {c}", "{} {n}", "{w} {w} {t} ({c})"]
        patterns = [chance.choice(shapes).replace("{}", chance.choice(slots)) for _ in range(8)]
        self.pattern = self.skewed(patterns, 2)
        self.slots = {"p": self.proper, "w": self.skewed(lists.WORDS + lists.JARGON, 30)}
        self.slots |= {"f": self.first, "l": self.last, "t": self.type}
        self.slots |= {"c": lambda: self.town()["name"], "y": lambda: str(self.day().year)}
        self.slots |= {"n": lambda: str(chance.randrange(1, 40))}

    def new(self) -> Thing:
        parts = [(each, self.filled(each)) for each in self.pattern().split()]
        own = {"kind": self.group(), "town": self.town()["name"], "year": str(self.day().year)}
        return own | {"parts": parts, "title": " ".join(text for _, text in parts)}

    def filled(self, part: str) -> str:
        name = part.strip("({})")
        return part.format_map({name: self.slots[name]()}) if "{" in part else part

    def like(self, other: Thing) -> Thing:
        parts = list(other["parts"])
        at = self.chance.randrange(len(parts))
        slot, way = parts[at][0], self.chance.random()
        if way < 0.15:  # another name that is spelt nearly alike
            parts[at] = (
                slot,
                lists.inflected(lists.mistyped(parts[at][1], self.chance), self.chance),
            )
        elif way < 0.22:
            parts.insert(at, ("{w}", self.filled("{w}")))
        else:
            parts[at] = slot, self.filled(slot)
        return self.new() | {"parts": parts, "title": " ".join(text for _, text in parts)}


class Surveys(World):
    """Answers from short lists, none of which says who gave it."""

    keys = (" ".join(f"answer_{at}" for at in range(7)),)
    rest, linked, logged = tuple(f"answer_{at}" for at in range(7, 14)), 0.7, 0.0
    others, alike, fill_freely = (2, 4, 7), (0, 0.3), False

    def __init__(self, chance: Random, size: int) -> None:
        super().__init__(chance, size)
        options = chance.choice([lists.WORDS, [*map(str, range(1, 99))]])
        counts = [80, *(chance.choice([2, 3, 5, 8, 20]) for _ in range(13))]
        self.answers = [self.skewed(options[:count], count) for count in counts]

    def new(self) -> Thing:
        return {f"answer_{at}": answer() for at, answer in enumerate(self.answers)}

    def like(self, other: Thing) -> Thing:
        return self.sharing(other, "answer_1 answer_2 answer_3 answer_4")
