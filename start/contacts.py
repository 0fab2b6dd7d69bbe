"""Lists of contacts from several systems, one below the other. Each keeps its own columns."""

from collections.abc import Callable
from random import Random

from start.rows import OF_A_ROW, Generated, extra
from start.worlds import People, Thing
from start.writing import Habit

_COLUMNS = [
    ["person", "email", "phone", "street town postcode"],
    ["person", "email", "phone", "street town postcode"],
    ["person", "email", "phone", "street", "town", "postcode"],
    ["first", "last", "email", "phone", "street town"],
    ["first", "last", "email", "phone", "street"],
    ["person", "born", "street", "town", "phone"],
    ["person", "email", "phone"],
    ["person", "email", "phone", "born", "street", "job"],
    ["person", "email", "street", "postcode", "group"],
]
# What changes together, and the most people who have a second value of it.
_CHANGING = {"email": 0.6, "street town postcode": 0.35, "phone": 0.25}


def contacts(seed: int, size: int) -> Generated:
    chance = Random(f"contacts {seed}")
    world, pick = People(chance, size), chance.choice
    if chance.random() < 0.5:  # so that many share a name by chance
        world.first = world.skewed([world.first() for _ in range(400)], 50)
        world.last = world.skewed([world.last() for _ in range(600)], 60)
    is_link, columns = chance.random() < 0.2, pick(_COLUMNS)
    sources = [_source(world, columns, at) for at in range(2 if is_link else pick([1, 2, 3, 3, 4]))]
    extras = [extra(world, pick(OF_A_ROW)) for _ in range(pick([0, 0, 0, 1, 2, 3, 4, 5]))]
    shares = [chance.uniform(0.2, 0.9) for _ in sources]
    repeats = pick([0, 0.03, 0.1] + [0.3] * (len(sources) == 1)) + 0.05 * (len(sources) == 1)
    seconds = {names: most * chance.random() for names, most in _CHANGING.items()}
    alike, shares_phone = pick([0, 0.1, 0.2, 0.4]), pick([0, 0.3, 1])
    if not is_link and chance.random() < 0.2:  # one list of families, with no row repeated
        sources, shares, repeats, alike = sources[:1], [1], 0, pick([0.2, 0.5, 0.7])
    tables, people, near = range(1 + is_link), list[Thing](), pick([1, size])
    made = Generated([[] for _ in tables], [[] for _ in tables])
    while sum(map(len, made.rows)) < size:
        person = (
            world.like(pick(people[-near:])) if people and chance.random() < alike else world.new()
        )
        if chance.random() >= shares_phone:
            person["phone"] = world.address()["phone"]
        if any(all(own[n] == person[n] for n in ("person", "street")) for own in people):
            continue
        people.append(person)
        later = world.named(world.address(), person["first"], person["last"])
        changing = [names for names, share in seconds.items() if chance.random() < share]
        idle = [each(len(people)) for each in extras]
        for at, source in enumerate(sources):
            for _ in range((chance.random() < shares[at]) * (1 + (chance.random() < repeats))):
                changed = " ".join(names for names in changing if chance.random() < 0.5).split()
                now = person | {name: later[name] for name in changed}
                row = [write(now) for write in source] + [cell(at) for cell in idle]
                made.rows[at % len(tables)].append(row)
                made.entities[at % len(tables)].append(len(people))
    return made


def _source(world: People, columns: list[str], place: int) -> list[Callable[[Thing], str]]:
    chance, care = world.chance, 10 ** world.chance.uniform(-2, -0.8)

    def column(names: str) -> Callable[[Thing], str]:
        is_name = names in ("person", "first", "last")
        typos = care * (1 if is_name else 0.3)
        habits = [Habit(world, name, typos, 2 * care, 0) for name in names.split()]
        gaps = [0, 0, 0.02, 0.4 * (place > 1)] if is_name else [0, 0.1, 0.3, 0.6, place > 0]
        missing = chance.choice(gaps)
        return lambda now: (
            "" if chance.random() < missing else " ".join(own.written(now) for own in habits)
        )

    return [*map(column, columns)]
