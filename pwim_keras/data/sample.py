"""Small synthetic samples, made from templates: noisy messages, people, and two shops' catalogues.

Two messages are duplicates when they say the same about the same thing, and do not differ in a
number, a negation or another detail.
"""

import csv
import random
import re
import tomllib
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras import atomic
from pwim_keras.data.pairs import Pairs
from pwim_keras.errors import InputError

_TRAIN, _TEST, _PRODUCTS = 9000, 1000, 700
# The share of the pairs that are help-desk tickets. The others are everyday messages.
_TICKETS = 0.35
_COLUMNS = ("text_a", "text_b", "is_duplicate")
Records = list[dict[str, str]]


def sample_pairs() -> tuple[Pairs, Pairs]:
    """Training and test pairs, the same every time. No message occurs twice."""
    tickets, chance, seen = _phrases(), random.Random(0), set[str]()
    everyday = _phrases("everyday")

    def pairs(count: int) -> Pairs:
        rows: list[tuple[str, str, float]] = []
        while len(rows) < count:
            own = tickets if len(rows) < _TICKETS * count else everyday
            *plain, label = (_ticket_pair if own is tickets else _everyday_pair)(chance, own)
            a, b = (_typed(chance, own, text) for text in plain)
            if len(keys := {a.casefold(), b.casefold()}) == 2 and seen.isdisjoint(keys):
                seen.update(keys)
                rows.append((a, b, float(label)))
        text_a, text_b, labels = map(list, zip(*rows, strict=True))
        return Pairs(text_a, text_b, np.array(labels), source="the synthetic sample")

    return pairs(_TRAIN), pairs(_TEST)


def sample_records(products: int = _PRODUCTS) -> tuple[Records, Records, Records]:
    """Two catalogues, and the ids of their matching rows. A tenth of each has no match."""
    words, chance = _phrases()["catalogue"], random.Random(0)
    left, right, matches = Records(), Records(), Records()
    while len(left) < 0.9 * products:
        brand, kind = _pick(chance, words["brands"]), _pick(chance, words["kinds"])
        series = "".join(_pick(chance, "ABCDEFGHKLMNPRSTVWXZ") for _ in range(3))
        number, price = _pick(chance, range(10, 990)), 10 * 40 ** chance.random()
        for step in range(_pick(chance, [1, 2, 3, 4])):  # a family of look-alikes
            colour, size = _pick(chance, words["colours"]), _pick(chance, words["sizes"])
            code = f"{number + 5 * step}{colour[0].upper()}"
            fate = chance.random()
            cost = price * (1 + step / 6)
            if fate > 0.1:
                name = f"{brand} {kind[0]} {series}-{code}"
                details = f"{size}, {colour}, {_pick(chance, words['extras'])}"
                left.append(
                    {
                        "id": f"A{len(left) + 1:04}",
                        "name": name,
                        "details": details,
                        "price": f"{cost:.2f}",
                    }
                )
            if fate < 0.9:
                parts = [
                    brand.upper(),
                    _pick(chance, [series + code] * 3 + [f"{series} {code}", ""]),
                    _pick(chance, kind),
                ]
                name = " ".join(
                    _misspell(chance, each) if each.islower() and chance.random() < 0.1 else each
                    for each in parts
                    if each
                )
                details = _pick(
                    chance, [f"{colour} ({size.replace(' ', '')})", f"colour: {colour}", ""]
                )
                shown = _pick(chance, [f"${cost * (0.9 + 0.2 * chance.random()):,.2f}"] * 3 + [""])
                right.append(
                    {"id": f"{len(right) + 1:05}", "name": name, "details": details, "price": shown}
                )
            if 0.1 < fate < 0.9:
                matches.append({"left_id": left[-1]["id"], "right_id": right[-1]["id"]})
    return left, sorted(right, key=lambda row: row["name"]), matches


def sample_people(count: int = 300) -> list[dict[str, str]]:
    """Made-up people. Some are there again in another form, and some share a home."""
    lists, chance, rows = _phrases()["people"], random.Random(2), list[dict[str, str]]()
    home: dict[str, str] = {}
    for _ in range(count):
        if not home or chance.random() > 0.1:
            street = f"{_pick(chance, range(1, 200))} {_pick(chance, lists['surnames'])} Road"
            home = {"surname": _pick(chance, lists["surnames"]), "street": street}
            home["town"] = _pick(chance, lists["towns"])
            home["phone"] = f"07700 900{_pick(chance, range(1000)):03}"  # kept for fiction
        names = _pick(chance, lists["names"]).split()
        born = date(1950, 1, 1) + timedelta(_pick(chance, range(19_000)))
        rows.append({"name": names[0], **home, "born": str(born)})
        for _ in range(_pick(chance, [0, 0, 0, 1, 1, 2, 3])):
            other = {"name": _pick(chance, [*names, f"{names[0][0]}."]), **home}
            other["born"] = born.strftime(_pick(chance, ["%Y-%m-%d", "%d/%m/%Y"]))
            other["phone"] = _pick(chance, [home["phone"], f"+44 {home['phone'][1:]}"])
            slip = _pick(chance, ["surname", "street", "town"])
            other[slip] = _misspell(chance, other[slip]).lstrip("#")
            for name in ("street", "phone", "born"):
                other[name] = (
                    other[name] if chance.random() > 0.3 else _pick(chance, ["", "unknown"])
                )
            rows.append(other)
    rows.sort(key=lambda _: chance.random())
    return [{"id": str(number), **row} for number, row in enumerate(rows, 1)]


def sample_exports(count: int = 400) -> dict[str, Records]:
    """Made-up customers in a CRM, a shop and a newsletter, each with columns of its own."""
    lists, chance = _phrases()["people"], random.Random(3)
    crm, shop, news = Records(), Records(), Records()
    for number in range(count):
        names, last = _pick(chance, lists["names"]).split(), _pick(chance, lists["surnames"])
        street = f"{_pick(chance, range(1, 200))} {_pick(chance, lists['surnames'])} Road"
        town, phone = _pick(chance, lists["towns"]), f"07700 900{number * 7 % 1000:03}"
        email = re.sub("[^a-z0-9.@]", "", f"{names[0]}.{last}{number}@example.org".lower())
        if chance.random() < 0.7:
            own = {"first_name": names[0], "last_name": last, "email": email, "phone": phone}
            day = date(2024, 1, 1) + timedelta(_pick(chance, range(700)))
            own |= {"street": street, "town": town, "updated_at": str(day)}
            crm.append({"contact_id": str(1001 + len(crm)), **own})
        for _ in range(_pick(chance, [0, 0, 1, 1, 1, 2])):
            name = f"{_pick(chance, names)} {_pick(chance, [last] * 4 + [_misspell(chance, last)])}"
            own = {"Customer ID": str(1001 + len(shop)), "Full Name": name.replace("#", "").upper()}
            own["E-mail"] = _pick(chance, [email] * 3 + [email.replace("org", "net")])
            own["Mobile"] = _pick(chance, [f"+44 {phone[1:]}", ""])
            own["Shipping Address"] = f"{street.replace('Road', 'Rd')}, {town}"
            shop.append(own | {"Total Spent": f"{500 * chance.random():.2f}"})
        if chance.random() < 0.4:
            name = _pick(chance, ["", names[-1], f"{names[0]} {last}"])
            news.append({"subscriber": str(1 + len(news)), "Email Address": email, "Name": name})
    return {"crm": crm, "shop": shop, "news": news}


def write_pairs(folder: Path, names: Sequence[str] = ("sample-train", "sample-test")) -> list[Path]:
    paths = []
    for name, pairs in zip(names, sample_pairs(), strict=True):
        rows = zip(pairs.text_a, pairs.text_b, pairs.labels.astype(int), strict=True)
        paths.append(
            _write(folder / f"{name}.csv", [dict(zip(_COLUMNS, row, strict=True)) for row in rows])
        )
    return paths


def write_samples(folder: Path) -> list[Path]:
    """Labelled pairs, tickets with and without a category, the catalogues, people and exports."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Give a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    phrases, chance, tickets = _phrases(), random.Random(1), []
    for number in range(1, 601):
        category, problem = _pick(chance, list(phrases["problems"].items()))
        text = _typed(chance, phrases, _ticket(chance, problem, _pick(chance, phrases["products"])))
        tickets.append({"id": f"T{number}", "text": text, "category": category})
    new = [{"id": row["id"], "text": row["text"]} for row in tickets[240:]]
    tables = dict(zip(("shop-a", "shop-b", "matches"), sample_records(), strict=True))
    tables |= {"categories": tickets[:240], "tickets": new, "people": sample_people()}
    tables |= sample_exports()
    written = [_write(folder / f"{name}.csv", rows) for name, rows in tables.items()]
    return write_pairs(folder, ("pairs", "test-pairs")) + written


def _write(path: Path, rows: Sequence[dict[str, Any]]) -> Path:
    with atomic.replacing(path) as partial, partial.open("w", 1, "utf-8", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
    return path


def _phrases(name: str = "sample") -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def _everyday_pair(chance: random.Random, phrases: dict[str, Any]) -> tuple[str, str, bool]:
    def subject(topic: dict[str, Any]) -> list[list[str]]:
        """Some things are made up, so that a model learns to compare words that it never saw."""
        thing = _pick(chance, topic["things"])
        made_up = [f"the {_made_up(chance)}"]
        return [_pick(chance, topic["problems"]), thing if chance.random() < 0.7 else made_up]

    def changed(text: str, kind: str, share: float = 1.0) -> str:
        """With one of the swaps that fit it, either way round."""
        swaps = phrases[kind] if chance.random() < share else []
        both = (each for swap in swaps for each in (swap, swap[::-1]) if each[0] in text)
        found = [re.sub(rf"\b{old}(?![\w'])", new, text, count=1) for old, new in both]
        return _pick(chance, [each for each in found if each != text] or [text])

    topic, twist = _pick(chance, phrases["topics"]), chance.random()
    first = subject(topic)
    a, b, is_same = _ticket(chance, *first), _ticket(chance, *first), True
    if twist < 0.09:
        b = changed(a, "opposed")
        is_same = a == b
    elif twist < 0.16:
        for _ in range(5):  # few texts have a contraction, and "not" looks like a negation
            a = a if "n't" in a else _ticket(chance, *subject(topic))
        a, b = changed(a, "contractions"), changed(a, "alike").replace("'", "")
    elif twist < 0.38:
        details = _pick(chance, [*phrases["details"], [f"at {_made_up(chance)}" for _ in "abc"]])
        one, two = _pick(chance, details), _pick(chance, details)
        if is_same := twist < 0.27 or one == two:
            a, b = f"{a} {one}", _pick(chance, [f"{b} {one}", f"{one} {b}"])
        else:
            a, b = f"{a} {one}", f"{a} {two}"
    elif twist > 0.72:
        other = subject(topic if twist < 0.88 else _pick(chance, phrases["topics"]))
        second = [first[0], other[1]] if twist < 0.78 else [other[0], first[1]]
        second = other if twist > 0.86 else second
        b, is_same = _ticket(chance, *second), first == second

    def reworded(text: str) -> str:
        words = changed(changed(text, "alike", 0.5), "contractions", 0.35).split()
        for _ in range(
            _pick(chance, [0, 0, 0, 1, 1, 2]) if is_same else int(chance.random() < 0.2)
        ):
            words.insert(_pick(chance, range(len(words) + 1)), _pick(chance, phrases["fillers"]))
        return " ".join(words)

    return reworded(a), reworded(b), is_same


def _made_up(chance: random.Random) -> str:
    return "".join(_pick(chance, letters) for letters in ["bcdfglmnprstvw", "aeiou"] * 3)


def _ticket_pair(chance: random.Random, phrases: dict[str, Any]) -> tuple[str, str, bool]:
    problems, products = list(phrases["problems"].values()), phrases["products"]
    first, twist = (_pick(chance, problems), _pick(chance, products)), chance.random()
    a = _ticket(chance, *first)
    if twist > 0.45:
        # Most non-duplicates share the problem or the product, which misleads word overlap.
        second = (
            first[0] if chance.random() < 0.55 else _pick(chance, problems),
            first[1] if chance.random() < 0.65 else _pick(chance, products),
        )
        return a, _ticket(chance, *second), first == second
    # The rest are alike in all but a number or a negation, or in that too.
    b, is_same = _pick(chance, [a, _ticket(chance, *first)]), chance.random() < 0.45
    if twist < 0.3:
        turned = [b.replace(old, new, 1) for old, new in phrases["negations"] if old in b]
        return (
            (a, b, True)
            if chance.random() < 0.3 or not turned
            else (a, _pick(chance, turned), False)
        )
    detail, number = _pick(chance, phrases["details"]), _pick(chance, range(2, 200))
    other = (
        number
        if is_same
        else _pick(chance, [10 * number, number + 1, number + 10 * _pick(chance, range(1, 9))])
    )
    return f"{a} {detail.format(number)}", f"{b} {detail.format(other)}", is_same


def _ticket(chance: random.Random, problem: list[str], product: list[str]) -> str:
    return _pick(chance, problem).format(_pick(chance, product))


def _typed(chance: random.Random, phrases: dict[str, Any], text: str) -> str:
    words = text.split()
    body = " ".join(_misspell(chance, word) if chance.random() < 0.1 else word for word in words)
    body = _pick(chance, [body, body, body.capitalize(), body.upper(), body.replace("'", "")])
    return _pick(chance, phrases["openers"]) + body + _pick(chance, phrases["closers"])


def _misspell(chance: random.Random, word: str) -> str:
    if len(word) < 4 or word.isdigit():
        return word
    at = _pick(chance, range(1, len(word) - 1))
    start, letter, rest = word[:at], word[at], word[at + 1 :]
    dropped, doubled = start + rest, start + letter * 2 + rest
    return _pick(chance, [dropped, doubled, start + rest[0] + letter + rest[1:], f"#{word}"])


def _pick(chance: random.Random, options: Sequence[Any]) -> Any:
    # Of the `random` module, only `random()` is promised to be the same in every Python version.
    return options[int(chance.random() * len(options))]
