"""How one source writes down a true value: its own format, and its own mistakes."""

from datetime import date, timedelta
from random import Random
from typing import Any

from start import lists
from start.grids import Families, Grids, Messages, Spellings
from start.kin import Indexed
from start.mentions import Careers, Mentions, Offers
from start.worlds import STYLES, Thing, Titles, World

_DATES = ["%Y-%m-%d"] * 5 + ["%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "%d %b %Y", "%B %d, %Y"]
_PHONES = ["{}{}{}", "({}) {}-{}", "+1 {} {} {}", "{}-{}-{}", "0{} {}{}", "{1}-{2}"]
# These make their own slips, or none.
_CAREFUL = ("amount", "degrees", "date", "variant", "axis", "season", "answer")
_WORDY = ("title", "person", "variant", "stem", "word")


class Habit:
    """One source's way with one field.

    Attributes:
        typos, rewording: The chance of a slip, and of another wording of the same value.
        drift: For a number or a date, the chance that it is a little off.
    """

    def __init__(
        self, world: World, name: str, typos: float, rewording: float, drift: float
    ) -> None:
        self.world, self.name, self.chance = world, name, world.chance
        self.typos, self.rewording, self.drift = typos, rewording, drift
        self.form = self.chance.random()
        self.is_renamed = self.chance.random() < (0.45 if type(world) is Titles else 0.2)
        self.is_renamed &= name == "title"
        self.is_foreign = False
        self.scale = 10 ** self.chance.uniform(-1, 0.5)
        self.ways = [self.chance.random() ** 2 for _ in range(12)]
        self.width = self.chance.randint(14, 40) if self.chance.random() < 0.03 else None
        self.dotted = self.chance.choice([0, 0, 0.3])

    def written(self, thing: Thing) -> str:
        chance, value = self.chance, thing[self.name]
        style = STYLES[self.name]
        text = getattr(self, style)(value, thing)
        if self.is_foreign and (
            others := [own for own in thing.get("aliases", ()) if _is_foreign(own)]
        ):
            return chance.choice(others)
        for _ in range(0 if style in _CAREFUL else 3):
            if chance.random() >= self.typos:
                break
            text = lists.mistyped(text, chance)
        if style in ("title", "person", "street", "mention"):
            text = text[: self.width]
        # A mark that changes nothing keeps a copy from being read as one.
        return text + "." * (style in _WORDY and chance.random() < self.dotted)

    def reworded(self) -> bool:
        return self.chance.random() < self.rewording

    def given(self, name: str, _: Any = None) -> str:
        if not self.reworded():
            return name
        ways = [lists.nicknamed(name, self.chance), f"{name[0]}.", lists.romanised(name), name[:4]]
        return self.chance.choices([*ways, f"{name} {self.world.first()}"], self.ways[:5])[0]

    def word(self, text: str, thing: Thing) -> str:
        if not (self.reworded() and self.chance.random() < 0.5 and text):
            return text
        return lists.romanised(text) if not text.isascii() else self.title(text, {})

    def person(self, name: str, _: Any = None) -> str:
        first, _, last = name.partition(" ")
        first = self.given(first)
        if self.reworded() and self.chance.random() < 0.3:
            first = self.chance.choice([f"dr {first}", f"{first} {self.world.code('A')}."])
        if self.form > 0.93 and self.chance.random() < 0.4:  # as in a form that insists on nothing
            return first
        return f"{last}, {first}" if self.form < 0.25 else f"{first} {last}"

    def people(self, names: list[str], _: Thing) -> str:
        if self.reworded():
            names = self.chance.sample(
                names, self.chance.randint(max(len(names) - 1, 1), len(names))
            )
        return ", ".join(map(self.person, names))

    def title(self, text: str, thing: Thing) -> str:
        if isinstance(self.world, Indexed) and self.chance.random() < 2.5 - 4 * self.form:
            text = ", ".join(text.rpartition(" ")[::-2])
        for turn in range(4):
            if not (self.reworded() or (self.is_renamed and not turn)):
                break
            text = self._one_change(text.split() or [text], thing)
        return text

    def _one_change(self, words: list[str], thing: Thing) -> str:
        chance, world = self.chance, self.world
        at, way = chance.randrange(len(words)), chance.choices(range(12), self.ways)[0]
        word, is_long = words[at], len(words) > 1
        # A number is what tells things apart, so a source may leave it out but keeps it as it is.
        is_word = not any(map(str.isdigit, word))
        if way == 0 and is_long:
            del words[at]
        elif way == 1 and is_long:
            words = chance.choice(
                [words[: max(at, len(words) // 2)], words[min(at, len(words) // 2) :]]
            )
        elif way == 2:
            words.insert(
                chance.randint(0, len(words)), chance.choice([world.word(), world.type(), "the"])
            )
        elif way == 3:
            words.append(f"({thing.get('country') or thing.get('town') or world.town()['name']})")
        elif way == 4:
            words = words[at:] + ["of"] * (chance.random() < 0.3) + words[:at]
        elif way == 5:
            words = [
                lists.shortened(each, chance)
                if each.lower() in lists.ABBREVIATIONS or (each == word and is_word)
                else each
                for each in words
            ]
        elif way == 6 and is_word:
            words[at] = lists.inflected(word, chance)
        elif way == 7 and len(words) > 2 and is_word:
            words[at] = chance.choice([world.type(), world.word()])
        elif way == 8 and is_long:
            words[at : at + 2] = ["".join(words[at : at + 2])]
        elif way == 9 and thing.get("aliases") and chance.random() < 0.5:
            words = [chance.choice(thing["aliases"]) or word]
        elif way == 9 and len(words) > 2:
            words[: at + 1] = (
                ["".join(each[0] for each in words[: at + 1])]
                if is_word and at < 4
                else words[: at + 1]
            )
        elif way == 10:
            words += (
                thing["told"].split()[: chance.randint(1, 6)] if "told" in thing else [world.type()]
            )
        elif not is_word:
            words[at] = chance.choice(
                [word.replace("-", ""), word.replace("-", " "), word + world.code("A")]
            )
        else:
            words = [lists.romanised(each) or each for each in words]
        return " ".join(words)

    def stem(self, text: str, _: Any = None) -> str:
        words = text.split()
        if isinstance(self.world, Families):
            return " ".join(self._restyled(words, self.world.frame))
        if self.form < 0.3 or self.reworded():
            words = [lists.ABBREVIATIONS.get(each, [each])[0] for each in words]
        if self.reworded() and self.chance.random() < self.ways[4]:
            words = [
                lists.shortened(each, Random(each)) if each.isalpha() else each for each in words
            ]
        if self.reworded() and self.chance.random() < self.ways[0] and len(words) > 2:
            return self._one_change(words, {})
        return " ".join(words)

    def _restyled(self, words: list[str], frame: list[str]) -> list[str]:
        if not self.reworded():
            return words
        left_out = frame[0] if self.chance.random() < 2 * self.ways[0] - 0.5 else None
        kept = [own for own in words if own != left_out]
        return [lists.shortened(own, Random(own)) if own in frame else own for own in kept]

    def axis(self, spellings: Spellings, _: Any = None) -> str:
        return self.chance.choice(spellings) if self.reworded() else spellings[0]

    def variant(self, _: Any, thing: Thing) -> str:
        chance, world = self.chance, self.world
        assert isinstance(world, Grids)
        stem = self.stem(thing["stem"])
        if chance.random() < self.typos:
            words = stem.split() or [stem]
            at = chance.randrange(len(words))
            words[at] = lists.mistyped(words[at], chance) if words[at].isalpha() else words[at]
            stem = " ".join(words)
        parts = [stem, *map(self.axis, thing["places"])]
        if world.first_axis_leads:
            parts[:2] = parts[1::-1]
        if self.reworded() and chance.random() < self.ways[1]:
            chance.shuffle(parts)
        if chance.random() < world.praised:
            parts.insert(chance.choice([0, len(parts)]), world.praise())
        return " ".join(" ".join([*parts, world.ending * (not self.reworded())]).split())

    def offer(self, _: Any, thing: Thing) -> str:
        chance, world = self.chance, self.world
        assert isinstance(world, Offers)
        name = [word for word in self.stem(thing["stem"]).split() if chance.random() < world.kept]
        places = [self.axis(own) for own in thing["places"] if chance.random() < world.kept**0.3]
        count = min(round(chance.expovariate(1 / world.chatty)), 10)
        more = [world.patter() for _ in range(count)]
        more += [word for word in thing["features"] if chance.random() < self.ways[0] ** 0.5 / 2]
        more += [self._model(thing)] * (chance.random() < world.coded) + places
        chance.shuffle(more)
        start = chance.choice([0, 0, chance.randint(0, len(more))])
        words = [*more[:start], *(name or [thing["stem"]]), *more[start:]]
        return " ".join(" ".join(words + [world.shop()] * (chance.random() < self.ways[1])).split())

    def mention(self, text: str, thing: Thing) -> str:
        chance, world = self.chance, self.world
        assert isinstance(world, Mentions)
        name = self.stem(text) if chance.random() < 0.8 else self.title(text, {})
        after = [thing[part] for part in ("street", "town", "postcode", "country")]
        parts = [world.unit(), world.unit(), name, *after, world.code("9999")]
        shares = [0.8, 0.25, 9, 0.2, 0.8, 0.25, 0.8, 0.3 * self.ways[8]]
        some = zip(parts, shares, self.ways, strict=False)
        kept = [own for own, share, way in some if chance.random() < share * (0.3 + way**0.3) / 1.1]
        if self.reworded():
            kept = [" ".join(lists.shortened(w, chance) for w in own.split()) for own in kept]
        return ", ".join(kept)

    def team(self, names: list[str], thing: Thing) -> str:
        chance, world = self.chance, self.world
        some = {
            names[int(len(names) * chance.random() ** 2)]
            if chance.random() < 0.75
            else f"{world.first()} {world.last()}"
            for _ in range(chance.randint(1, 5))
        }
        return ", ".join(sorted(some | ({thing["person"]} if self.form < 0.7 else set())))

    def topic(self, words: list[str], _: Thing) -> str:
        chance, word = self.chance, self.world.word
        count = chance.randint(4, 11)
        return " ".join(chance.choice([chance.choice(words), word(), word()]) for _ in range(count))

    def one_of(self, usual: list[str], _: Thing) -> str:
        assert isinstance(self.world, Careers)
        return self.chance.choice([self.chance.choice(usual), self.world.outlet()])

    def season(self, year: int, _: Thing) -> str:
        return str(round(self.chance.gauss(year, 3)))

    def answer(self, text: str, _: Thing) -> str:
        return text

    def contents(self, parts: list[str], _: Thing) -> str:
        if self.chance.random() < self.ways[1] / 10:  # left as a program filled it in
            return ", ".join(f"{self.world.group()} {at + 1}" for at in range(len(parts)))
        return ", ".join(self.title(own, {}) if self.reworded() else own for own in parts)

    def message(self, text: str, _: Thing) -> str:
        chance, world = self.chance, self.world
        assert isinstance(world, Messages)
        number = f"{world.openings[0]} {world.code('99999')}" * (chance.random() < world.numbered)
        text = self.title(text, {}) if chance.random() < self.ways[0] else text
        parts = chance.choice(world.greetings), text, number, chance.choice(world.footers)
        return " ".join(" ".join(parts).split())

    def listing(self, _: str, thing: Thing) -> str:
        chance, ways = self.chance, [way**0.2 for way in self.ways]
        features = chance.sample(thing["features"][:6], chance.randint(0, 1 + round(3 * self.form)))
        kind = " ".join(each for each in thing["kind"].split() if chance.random() < 0.8)
        own = [thing["line"], thing["variant"], kind, self.world.phrase(1, 2)]
        words = features + [each for at, each in enumerate(own) if chance.random() < ways[at]]
        chance.shuffle(words)
        if thing["has_code"] and chance.random() < 0.5 + ways[4] / 2:
            words.insert(chance.choice([0, len(words)]), self._model(thing))
        if chance.random() < self.ways[5] / 2:  # the shop's own number
            words.append(self.world.code("9999A999"))
        return " ".join(" ".join([thing["brand"]] * (chance.random() < 0.92) + words).split())

    def _model(self, thing: Thing) -> str:
        bare = thing["model"].replace("-", "")
        at = self.chance.randrange(1, len(bare))
        others = [
            f"{bare[:at]} {bare[at:]}",
            bare + self.world.code("AA"),
            bare + self.world.code("A"),
        ]
        return self.chance.choice(others) if self.reworded() else thing["model"]

    def specification(self, _: str, thing: Thing) -> str:
        share, start = self.ways[0] ** 0.5, [self.listing("", thing)] * (self.form < 0.5)
        features = [each for each in thing["features"] if self.chance.random() < share]
        return " ".join([*start, *features, self.world.phrase(0, round(20 * self.ways[1]))])

    def street(self, text: str, _: Thing) -> str:
        chance, words = self.chance, text.split()
        if self.form < 0.5 or self.reworded():
            words = [lists.ABBREVIATIONS.get(each, [each])[0] for each in words]
        if self.reworded():
            more = [f"suite {chance.randrange(99)}", self.world.phrase(1, 4)]
            words = chance.choice([words[:-1], words[:-1], [*words, chance.choice(more)]])
        return " ".join(words)

    def prose(self, text: str, thing: Thing) -> str:
        chance, words = self.chance, text.split()
        if self.form < 0.5 and self.reworded():  # described anew
            words = chance.sample(words, min(len(words), chance.randint(0, 6)))
            return " ".join([*words, self.world.phrase(1, 10)])
        return self.title(text, {})

    def date(self, day: date, _: Thing) -> str:
        chance = self.chance
        if chance.random() < self.drift and self.name == "day":
            day += timedelta(round(chance.expovariate(0.4 / self.scale)))
        elif chance.random() < self.typos:
            year, month, of_month = day.year, day.month, min(day.day, 28)
            day = chance.choice(
                [
                    date(year + chance.choice([-10, -1, 1, 10, 30]), month, of_month),
                    date(year, chance.randint(1, 12), of_month),
                    date(year, month, chance.randint(1, 28)),
                    date(year, 1, 1),
                    date(year, min(of_month, 12), month),
                    day + timedelta(chance.randint(-400, 400)),
                ]
            )
        return day.strftime(_DATES[int(self.form * len(_DATES))])

    def phone(self, digits: str, _: Thing) -> str:
        return _PHONES[int(self.form * len(_PHONES))].format(digits[:3], digits[3:6], digits[6:])

    def email(self, text: str, _: Thing) -> str:
        if "@" in text and self.reworded() and self.chance.random() < 0.3:
            return f"{text.partition('@')[0]}@{self.world.host()}.com"
        return text

    def code(self, text: str, _: Thing) -> str:
        return text[:-2] if len(text) > 5 and self.reworded() and self.form < 0.2 else text

    def amount(self, value: float, _: Thing) -> str:
        if self.chance.random() < self.drift:
            value *= 2.7 ** self.chance.gauss(0, 0.08 * self.scale)
        if self.form > 0.9 and self.drift:  # in one of several currencies
            value *= self.chance.choice([1, 1, 1.2, 10])
        return f"${value:,.2f}" if self.form < 0.3 else f"{value:.2f}"

    def degrees(self, value: float, _: Thing) -> str:
        if self.chance.random() < self.drift:
            value += self.chance.gauss(0, 0.01 * self.scale) * self.chance.expovariate(1) ** 2
        return f"{value:.{3 + int(self.form * 4)}f}"


def _is_foreign(name: str) -> bool:
    return not name.isascii() and min(map(ord, filter(str.isalpha, name)), default=0) > 0x370
