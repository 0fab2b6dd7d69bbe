"""Whole tables with known entities, of as many shapes as can be thought of."""

from collections.abc import Callable
from functools import cache, partial
from random import Random
from typing import NamedTuple

from start.worlds import WORLDS, Firms, People, Thing, World
from start.writing import Habit

_ADDRESS = "house street town postcode region north east"
_PLACEHOLDERS = ["unknown", "?", "n/a", "none", "0", "not on file", "zzz", "9999"]


class Generated(NamedTuple):
    """One table, or two to link: each a list of rows, and of those rows' entities."""

    rows: list[list[list[str]]]
    entities: list[list[int]]


def generated(seed: int, size: int, households: bool) -> Generated:
    """With about `size` rows. With `households`, people have more relatives, and surer names."""
    chance = Random(seed)
    world = (People if size > 20_000 else chance.choice(WORLDS))(chance, size)
    if households and isinstance(world, People):
        world.rest = (*world.rest[:2], "born street phone", "street town", *world.rest[2:])
    names = _fields(world, 4 if size > 5_000 else 0)
    is_link = chance.random() < (0.6 if len(names) < 4 else 0.3) and size <= 20_000
    sources = _sources(world, names, 2 if is_link else chance.choice([1, 1, 2, 4, 6]), households)
    extras = [_extra(world) for _ in range(chance.choice([0, 0, 0, 0, 0, 1, 1, 2, 3, 8, 16]))]
    extras = extras if len(names) > 1 or chance.random() < 0.3 else []
    copies, alike = _copies(chance, is_link, size), chance.choice([0, 0.05, 0.15, 0.3, 0.6])
    if households and isinstance(world, People):
        alike = max(alike, chance.choice([0, 0.2, 0.4]))
    # A ledger has a row for each thing that an entity did, so few entities fill it.
    if not is_link and isinstance(world, Firms) and chance.random() < 0.3:
        extras = [_extra(world, chance.choice([5, 6, 6])) for _ in range(chance.randint(1, 3))]
        copies, alike = partial(_many, chance, size), alike / 4
    swaps, sparse, moves = (chance.choice([0, 0, 0, 0.03, 0.1]) for _ in range(3))
    moves *= isinstance(world, People)
    things, known = list[Thing](), set[str]()
    found = Generated([[] for _ in range(1 + is_link)], [[] for _ in range(1 + is_link)])
    for entity in range(4 * size):
        is_alike = things and chance.random() < alike
        thing = world.like(chance.choice(things)) if is_alike else world.new()
        # Things that no field tells apart are one thing.
        if (key := repr([thing[name] for name in names]).lower()) in known:
            continue
        known.add(key)
        things.append(thing)
        # Some things have a second true value: a new address, a married name.
        later, own = cache(world.new), [extra(entity) for extra in extras]
        for side, count in enumerate(copies()):
            for _ in range(count):
                source = side if is_link else chance.randrange(len(sources))
                now = thing
                if len(names) > 3 and "street" in thing and chance.random() < moves:
                    now = thing | {name: later()[name] for name in _ADDRESS.split()}
                haste = 4 if chance.random() < 0.06 else 1  # some rows are wrong in many ways
                row = [write(now, later, haste) for write in sources[source]]
                if len(row) > 1 and chance.random() < swaps:
                    at = chance.choice([0, chance.randrange(len(row) - 1)])
                    row[at : at + 2] = chance.choice(
                        [[row[at + 1], row[at]], [f"{row[at]} {row[at + 1]}", ""]]
                    )
                if len(row) > 2 and chance.random() < sparse:
                    kept = chance.randrange(len(row))
                    row = [cell * (at == kept) for at, cell in enumerate(row)]
                found.rows[side].append(row + [cell(source) for cell in own])
                found.entities[side].append(entity)
        if sum(map(len, found.rows)) >= size:
            break
    return found


def _fields(world: World, least: int) -> list[str]:
    chance = world.chance
    counts = (
        [0, 0, 0, 0, 1] if type(world).__name__ == "Titles" else [0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8]
    )
    count = min(
        max(chance.choice(counts) + isinstance(world, People) * chance.randint(0, 2), least),
        len(world.rest),
    )
    groups = [chance.choice(world.keys), *chance.sample(world.rest, count)]
    return list(dict.fromkeys(" ".join(groups).split()))


def _sources(world: World, names: list[str], count: int, households: bool) -> list[list[Callable]]:
    """For each source and field, what writes a thing's cell."""
    chance, is_titled = world.chance, bool({"title", "listing"} & {*names})
    care, gaps = 10 ** chance.uniform(-1.4, -0.3), chance.choice([0, 0, 0.05, 0.15, 0.3])
    slips = care * chance.choice([0.02, 0.1, 0.3, 1] if is_titled else [0.5, 1, 1])
    sources: list[list[Callable]] = [[] for _ in range(count)]
    for place, name in enumerate(names):
        typos = min(slips * chance.expovariate(1), 0.5)
        rewording = (
            chance.uniform(0.1, 0.7)
            if name in ("title", "about", "listing")
            else min(care * chance.expovariate(1), 0.6)
        )
        changes = min(care * chance.choice([0, 0.1, 0.3, 1]) * chance.expovariate(1), 0.35)
        is_own = name in ("first", "person", "born")
        changes *= 0.3 if len(names) < 3 or (is_own and not households) else 1
        changes = min(changes / 4, 0.015) if is_own and households else changes
        drift, is_free = chance.choice([0, 0.3, 0.7, 1]), len(names) > 1 + (place == 0)
        missing = min(gaps * chance.expovariate(1), 0.8) * is_free * (1 if place else 0.4)
        blank = chance.choice([""] * 40 + _PLACEHOLDERS)
        form = chance.random() if chance.random() < 0.6 else None
        for source in sources:
            habit = Habit(world, name, typos, rewording, drift)
            habit.form = habit.form if form is None else form
            lacks = place > 1 and count > 2 and chance.random() < 0.15
            source.append(_writer(habit, changes, 1 if lacks else missing, blank))
    return sources


def _writer(habit: Habit, changes: float, missing: float, blank: str) -> Callable:
    def write(thing: Thing, later: Callable[[], Thing], haste: int) -> str:
        if habit.chance.random() < missing:
            return blank
        return habit.written(
            later() if habit.chance.random() < min(haste * changes, 0.4) else thing
        )

    return write


def _copies(chance: Random, is_link: bool, size: int) -> Callable[[], tuple[int, ...]]:
    """Draws how many rows a thing has in each table."""
    if is_link:
        both = chance.choice([0.02, 0.1, 0.3, 0.6, 0.9, 1])
        only_left, repeats = chance.choice([0, 0.1, 0.5, 0.5]), chance.choice([0, 0, 0, 0.2])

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


def _many(chance: Random, size: int) -> tuple[int, ...]:
    return (min(round(3 * chance.paretovariate(0.8)) - 2, size // 4),)


def _extra(world: World, always: int | None = None) -> Callable[[int], Callable[[int], str]]:
    """A column that says little or nothing of the thing: of the import, or of this one row."""
    chance = world.chance
    way, fill = chance.randrange(8), chance.choice([0.03, 0.1, 0.3, 1, 1, 1])
    way, fill = (way, fill) if always is None else (always, 1)
    labels = [
        f"{world.phrase(1, 8)} {world.code('9999')}" for _ in range(chance.choice([3, 12, 60]))
    ]
    home = chance.choice([None, chance.randrange(2)]) if always is None else None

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
            ][way]()

        return cell

    return of_thing
