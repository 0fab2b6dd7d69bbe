"""Whole tables with known entities, from the worlds that have a name."""

from collections.abc import Callable
from functools import cache, partial
from random import Random

from start import lists
from start.grids import Grids, Messages
from start.kin import Lots
from start.mentions import Careers, Mentions, Offers, Transliterated
from start.rows import OF_A_ROW, UNIQUE, Generated, blank, copies_of, extra, few, many, several
from start.worlds import (
    Firms,
    Listings,
    People,
    Places,
    Products,
    Surveys,
    Thing,
    Titles,
    Transfers,
    Works,
    World,
)
from start.writing import Habit

_WORLDS: dict[type[World], int] = {
    **{People: 30, Grids: 26, Firms: 22, Titles: 20, Offers: 15, Listings: 12, Works: 12},
    **{Mentions: 9, Places: 6, Transfers: 9, Careers: 5, Products: 4, Messages: 5},
    **{Transliterated: 4, Surveys: 3},
}
# These say which thing it is, so no row lacks them or has another's.
_DECIDING = ("variant", "stem", "axis_0", "axis_1", "message", "offer", "team", "maker")
_ADDRESS = "house street town postcode region north east phone"


def handful(seed: int) -> Generated:
    """A few rows picked out of a table, so that some columns have one value."""
    chance = Random(f"handful {seed}")
    made = generated(chance.getrandbits(40), chance.choice([2, 2, 2, 3, 3, 4, 6, 9]))
    towns = [own["name"] for own in chance.sample(lists.towns(), 2)]
    same = chance.sample([*towns, *chance.sample(lists.WORDS, 2), "2024"], chance.randrange(4))
    return made._replace(rows=[[row + same for row in table] for table in made.rows])


def generated(seed: int, size: int, kind: type[World] | None = None) -> Generated:
    """With about `size` rows. Each property is drawn apart from most others."""
    chance = Random(seed)
    if kind is None:
        (kind,) = [People] if size > 20_000 else chance.choices([*_WORLDS], [*_WORLDS.values()])
    world, households = kind(chance, size), kind is People and chance.random() < 0.5
    if households:  # people have more relatives, and surer names
        world.rest = (*world.rest[:2], "born street phone", "street town", *world.rest[2:])
    names = _fields(world, 4 if size > 5_000 else 0)
    is_link = chance.random() < world.linked and size <= 20_000
    # Two clean lists, one below the other.
    is_stacked = is_link and chance.random() < (0.45 if kind is Listings else 0.15)
    sources = _sources(world, names, 2 if is_link else chance.choice([1, 1, 2, 3, 6]), households)
    count = chance.choice([0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 5, 8, 12, 20]) if size < 5_000 else 0
    is_full = chance.random() < 0.5  # as a program fills its columns, and people do not
    # A table with a column that changes from row to row has a time or a number for each, too.
    ways = [chance.choice(UNIQUE), *(chance.choice(OF_A_ROW) for _ in range(count))]
    extras = [extra(world, way if is_full else None) for way in ways[:count]]
    extras = extras if len(names) > 1 else extras[: chance.choice([0, 0, 1, 3])]
    copies, alike = copies_of(chance, is_link, size), chance.choice(world.alike)
    if kind is Lots and not is_link and chance.random() < 0.8:
        extras += [extra(world, way) for way in (10, 8, 11)[: chance.randrange(4)]]
        copies = partial(few, chance, chance.choice([0, 0.03, 0.08, 0.2]))
    if households:
        alike = max(min(alike, 0.6), chance.choice([0, 0.2, 0.4]))
    # A ledger or a log has a row for each thing that an entity did, so few entities fill it.
    if not is_link and chance.random() < world.logged:
        ways = [*OF_A_ROW, 6, 6, 6] if kind is Firms else [*OF_A_ROW]
        count = chance.choice([0, 0, 0, 1] if isinstance(world, Offers | Mentions) else range(6))
        ways = [chance.choice([*UNIQUE, ways[-1]]), *(chance.choice(ways) for _ in range(count))]
        extras = [extra(world, way) for way in ways[:count]]
        copies = partial(many, chance, size, chance.choice([1, 1, 3, 8]))
        alike /= 1 if isinstance(world, Grids | Careers) else 3
    elif is_link and chance.random() < world.logged:
        copies = partial(several, chance, chance.choice([0.5, 1, 3]))
    elif kind is Transfers:
        extras = []
    giant = round(size * chance.uniform(0.1, 0.6)) * (not is_link and chance.random() < 0.07)
    swaps, sparse = (chance.choice([0, 0, 0, 0.03, 0.1]) for _ in range(2))
    swaps, sparse = (each * world.fill_freely for each in (swaps, sparse))
    moves = chance.choice([0, 0.03, 0.1, 0.2, 0.4]) * (kind is People and "born" in names)
    slips = chance.choice([0, 0.2, 0.4]) * (not isinstance(world, Grids | Surveys))
    things, known = list[Thing](), set[str]()
    tables = range(1 + (is_link and not is_stacked))
    found = Generated([[] for _ in tables], [[] for _ in tables])
    # Several fields, or all, may stand in one column.
    joined = chance.randint(2, len(names)) if len(names) > 1 and chance.random() < 0.15 else 1
    is_unspaced = chance.random() < 0.04 and kind is not Transliterated
    # Rows of one thing may resemble each other unevenly, as when one was copied from another.
    echoes = chance.choice([0, 0.1, 0.3, 0.6]) * (not is_link)
    for entity in range(8 * size):
        is_alike = things and chance.random() < alike
        thing = world.like(chance.choice(things)) if is_alike else world.new()
        # Things that no field tells apart are one thing.
        telling = [name for name in names if not isinstance(world, Grids) or name not in world.rest]
        if (key := repr([thing[name] for name in telling]).lower()) in known:
            continue
        known.add(key)
        things.append(thing)
        # Some things have a second true value: a new address, a married name.
        later, own = cache(world.new), [each(entity) for each in extras]
        for side, count in enumerate(
            (giant,) if giant and len(things) == 1 and size < 5_000 else copies()
        ):
            earlier: list[list[str]] = []
            for _ in range(count):
                source = side if is_link else chance.randrange(len(sources))
                now = thing
                if len(names) > 3 and chance.random() < moves:
                    now = thing | {name: later()[name] for name in _ADDRESS.split()}
                    now["email"] = chance.choice([now["email"], ""])
                haste = 4 if chance.random() < 0.06 else 1  # some rows are wrong in many ways
                row = [write(now, later, haste) for write in sources[source]]
                if len(earlier) > 1 and len(row) > 1 and chance.random() < echoes:
                    cells = zip(row, chance.choice(earlier), strict=True)
                    row = [own[chance.random() < 0.7] for own in cells]
                earlier.append([*row])
                if len(row) > 1 and chance.random() < swaps:
                    at = chance.choice([0, chance.randrange(len(row) - 1)])
                    row[at : at + 2] = chance.choice(
                        [[row[at + 1], row[at]], [f"{row[at]} {row[at + 1]}", ""]]
                    )
                if len(row) > 2 and chance.random() < sparse:
                    kept = chance.randrange(len(row))
                    row = [cell * (at == kept) for at, cell in enumerate(row)]
                if giant and len(things) == 1:  # else most of its rows would be copies
                    row = [lists.mistyped(c, chance) if chance.random() < slips else c for c in row]
                row[:joined] = [" ".join(filter(None, row[:joined]))]
                row += [cell(source) for cell in own]
                found.rows[side % len(tables)].append(
                    [*map(lists.unspaced, row)] if is_unspaced else row
                )
                found.entities[side % len(tables)].append(entity)
        if sum(map(len, found.rows)) >= size:
            break
    return found


def _fields(world: World, least: int) -> list[str]:
    chance = world.chance
    count = min(max(chance.choice(world.others), least), len(world.rest))
    groups = [chance.choice(world.keys), *chance.sample(world.rest, count)]
    return list(dict.fromkeys(" ".join(groups).split()))


def _sources(world: World, names: list[str], count: int, households: bool) -> list[list[Callable]]:
    """For each source and field, what writes a thing's cell."""
    chance, is_titled = (
        world.chance,
        bool({"title", "listing", "variant", "stem", "offer"} & {*names}),
    )
    care, gaps = 10 ** chance.uniform(-1.8, -0.3), chance.choice([0, 0, 0.05, 0.15, 0.3])
    slips = care * chance.choice([0.02, 0.1, 0.3, 1] if is_titled else [0.5, 1, 1])
    is_foreign = isinstance(world, Places) and chance.random() < 0.4
    is_foreign |= isinstance(world, Transliterated)
    # Entries that one program made differ in nothing that counts.
    is_exact = isinstance(world, Transfers) and chance.random() < (0.25 if count == 2 else 0.7)
    lacking = chance.choice([0, 0.15, 0.15, 0.4]) * (count > 2)
    if isinstance(world, Transliterated):
        slips /= 10
    sources: list[list[Callable]] = [[] for _ in range(count)]
    for place, name in enumerate(names):
        typos = min(slips * chance.expovariate(1), 0.5)
        rewording = (
            chance.uniform(0.1, 0.7)
            if name in ("title", "about", "listing", "variant", "message")
            else min(care * chance.expovariate(1), 0.6)
        )
        changes = min(care * chance.choice([0, 0.1, 0.3, 1]) * chance.expovariate(1), 0.35)
        is_own = name in ("first", "person", "born")
        changes *= name not in _DECIDING
        if isinstance(world, Transliterated):
            rewording /= 8
        elif is_exact and name in ("day", "price"):
            typos = changes = 0
        elif isinstance(world, Surveys):
            changes = chance.choice([0, 0.01, 0.05, 0.3]) * (place > 0)
        changes *= 0.3 if len(names) < 3 or (is_own and not households) else 1
        changes = min(changes / 4, 0.015) if is_own and households else changes
        drift, is_free = (
            chance.choice([0, 0.3, 0.7, 1]) * (not is_exact),
            len(names) > 1 + (place == 0),
        )
        is_free &= name not in _DECIDING
        missing = min(gaps * chance.expovariate(1), 0.8) * is_free * (1 if place else 0.4)
        missing = chance.uniform(0, 0.5) if name == "mention" and place else missing
        empty, form = blank(chance), chance.random() if chance.random() < 0.6 else None
        for at, source in enumerate(sources):
            habit = Habit(world, name, typos, rewording, drift)
            habit.form = habit.form if form is None else form
            habit.is_foreign = is_foreign and at % 2 == 1 and name == "title"
            lacks = place > 1 and is_free and chance.random() < lacking
            source.append(_writer(habit, changes, 1 if lacks else missing, empty))
    return sources


def _writer(habit: Habit, changes: float, missing: float, empty: str) -> Callable:
    def write(thing: Thing, later: Callable[[], Thing], haste: int) -> str:
        if habit.chance.random() < missing:
            return empty
        return habit.written(
            later() if habit.chance.random() < min(haste * changes, 0.4) else thing
        )

    return write
