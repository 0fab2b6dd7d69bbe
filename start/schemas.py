"""Tables of no named kind: what each column holds, and whose it is, is drawn at random.

A thing belongs to some groups, such as a model, a batch or an employer, whose values it shares with
its siblings. It has values of its own too, of which some tell it apart and some change. The thing
is the finest level at which rows repeat: a machine if some serial numbers recur, and a supplier if
no invoice does.
"""

from collections.abc import Callable
from functools import cache, partial
from random import Random
from typing import Any

from start import lists
from start.grids import Grids
from start.rows import OF_A_ROW, Generated, blank, copies_of, extra, few, many
from start.traits import Trait, Traits, line

Values = dict[Trait, Any]
Column = Callable[[Values], str]
_OF_A_GROUP = "label label label label code code day amount town street prose name"
_OWN = "code code code code person person name name name street phone email day amount"


class Schema:
    """One table's traits, by whose they are.

    Args:
        has_neighbours: The things have names of their own, and their first group is a place.

    Attributes:
        groups: For each, its traits. The first names it.
        axes, own: What tells siblings apart: from a short list, and freely.
        changing: Traits of a thing, each with the chance that a row has another value.
        passing: Of one row, and yet within a cell that describes the thing.
    """

    def __init__(self, traits: Traits, things: int, has_neighbours: bool) -> None:
        self.traits, self.chance, self.world = traits, traits.chance, traits.world
        chance, pick = self.chance, self.chance.choice

        def some(names: str, counts: list[int]) -> list[Trait]:
            return [traits.any_of(names) for _ in range(pick(counts))]

        heads = "name name name name town" + " person street" * (traits.care > 0)
        self.groups = [
            [traits.any_of(heads) if at else traits.name(), *some(_OF_A_GROUP, [0, 0, 1, 1, 2, 4])]
            for at in range(pick([0, 1, 1, 1, 1, 2, 2, 3]))
        ]
        self.axes = some("axis", [0, 0, 1, 1, 2, 2, 3] if self.groups else [0])
        is_told = self.axes or len(self.groups) > 1
        self.own = some(_OWN, [0, 0, 0, 0, 1, 1, 3] if is_told else [1, 2, 2, 3, 4, 5])
        self.own += [] if self.groups else [traits.any_of("name name person")]
        if has_neighbours:
            self.groups[:1] = [[traits.town(), *some("town code label degrees", [1, 2, 3, 4])]]
            self.own.insert(0, traits.any_of("name name name person"))
        self.changing = {
            trait: pick([0.02, 0.1, 0.3, 0.6])
            for trait in some("label label label person town phone prose degrees", [0, 0, 1, 2, 4])
        }
        drifting = [traits.any_of("amount amount day", drift=pick([0.3, 1])) for _ in range(2)]
        self.changing |= dict.fromkeys(drifting[: pick([0, 0, 1, 1, 2])], 0.02)
        self.passing = some("code town label", [0] * 7 + [1, 2]) if traits.care else []
        # A later group may lie within the first, as a batch lies within a model.
        siblings = 1.3 * 25 ** chance.random()
        counts = [things / siblings, *(2 * 15 ** chance.random() for _ in self.groups[1:])]
        counts[0] = counts[0] ** pick([1, 0.6]) if len(self.groups) > 1 else counts[0]
        self._draws = [self.world.skewed(range(n := round(own) + 2), n) for own in counts]
        self._is_within = [False] + [chance.random() < 0.3 for _ in self.groups[1:]]
        self._of_group = cache(self._new_group)

    def _new_group(self, at: int, number: int) -> Values:
        return {trait: trait.draw(number) for trait in self.groups[at]}

    def thing(self) -> Values:
        numbers, values = [draw() for draw in self._draws], Values()
        for at in range(len(self.groups)):
            number = numbers[0] * 3 + numbers[at] % 3 if self._is_within[at] else numbers[at]
            values |= self._of_group(at, number)
        own = (*self.axes, *self.own, *self.changing)
        return values | {trait: trait.draw(numbers[0]) for trait in own}

    @property
    def telling(self) -> list[Trait]:
        return [*(group[0] for group in self.groups), *self.axes, *self.own]

    def now(self, thing: Values) -> Values:
        changed = [own for own, share in self.changing.items() if self.chance.random() < share]
        return thing | {trait: trait.draw(0) for trait in (*changed, *self.passing)}

    def columns(self, sources: int) -> list[list[Column]]:
        """Each column, as each source writes it."""
        chance, pick, care = self.chance, self.chance.choice, self.traits.care
        heads = [group[0] for group in self.groups]
        described = [own for group in self.groups for own in group[1:]] + [*self.changing]
        lined: list[Trait] = []
        if chance.random() < (0.85 if self.axes else 0.3):
            lined = heads[: pick([1, 1, 2, 3])] + self.own[: pick([0, 0, 1]) if heads else 2]
            lined += self.axes[: pick([1, 3, 3, 3])]
        is_alone = lined and {*self.telling} <= {*lined} and chance.random() < 0.25
        # Things are known by these, so rows seldom lack them.
        needed = {*heads, *self.axes, *self.own[: not self.axes]}
        gaps = pick([0, 0.05, 0.15, 0.4])
        spare = [own for own in described[:1] if chance.random() < 0.2] + self.passing
        found = []
        if lined:
            left_out = [pick([0, 0, care / 10]) for _ in lined] + [chance.random() for _ in spare]
            found.append([self._line(lined + spare, left_out) for _ in range(sources)])
        for trait in [] if is_alone else (*self.telling, *described):
            if trait not in lined or chance.random() < 0.2:
                is_needed = trait in needed and trait not in lined
                missing = min(gaps * chance.expovariate(1), 0.8) * (0.1 if is_needed else 1)
                found.append([self._cell(trait, missing) for _ in range(sources)])
        if not is_alone and chance.random() < 0.15:
            found.append([self._boilerplate()] * sources)
        return found

    def _cell(self, trait: Trait, missing: float) -> Column:
        write, empty = trait.writer(), blank(self.chance)
        return lambda now: empty if self.chance.random() < missing else write(now[trait])

    def _line(self, traits: list[Trait], left_out: list[float]) -> Column:
        parts = [(trait.writer(), share) for trait, share in zip(traits, left_out, strict=True)]
        write = line(parts, self.world, self.traits.care)
        return lambda now: write([now[trait] for trait in traits])

    def _boilerplate(self) -> Column:
        """A few stock sentences, with some of the thing's values in them."""
        chance = self.chance
        stock = [self.world.phrase(3, 9) for _ in range(chance.randint(3, 15))]
        said = [self._cell(trait, 0.3) for trait in self.telling[: chance.randrange(4)]]
        return lambda now: " ".join(
            " ".join([*(f"{chance.choice(stock)} {own(now)}" for own in said), *stock[:1]]).split()
            + chance.choice(stock).split()
        )


def of_any_schema(seed: int, size: int, has_neighbours: bool = False) -> Generated:
    chance = Random(f"schema {seed}")
    world, pick = Grids(chance, size), chance.choice
    world.praise = world.skewed([world.phrase(1, 2) for _ in range(60)], 1)
    is_link, is_clean = chance.random() < 0.25, chance.random() < 0.04 + has_neighbours / 2
    if is_link:
        copies = copies_of(chance, True, size)
    else:
        seldom = partial(few, chance, pick([0.02, 0.04, 0.08, 0.15, 0.3]))
        often = partial(many, chance, size, pick([1, 3]))
        copies = pick([seldom] * 4 + [copies_of(chance, False, size)] * 3 + [often] * 2)
    is_clean &= not is_link
    rows_each = 1 if is_clean else sum(sum(copies()) for _ in range(40)) / 40
    # A place is never the thing, however untidily a list with no repeats was written.
    care = 0 if is_clean and not has_neighbours else 10 ** chance.uniform(-1.1, -0.2)
    schema = Schema(Traits(world, care), round(size / rows_each), has_neighbours)
    sources = 2 if is_link else pick([1, 1, 1, 2, 3, 5])
    columns = schema.columns(sources)
    ways = [pick([10, 10, 9, 8, 11, 0, *OF_A_ROW]) for _ in range(pick([0, 0, 1, 1, 2, 3, 4, 6]))]
    extras = [extra(world, way) for way in ways]
    script = pick([lists.unspaced, lists.cyrillic] + [str] * 25)
    sides = range(1 + is_link)
    made, known = Generated([[] for _ in sides], [[] for _ in sides]), set[str]()
    for entity in range(5 * size):
        thing = schema.thing()
        if (key := repr([thing[trait] for trait in schema.telling]).lower()) in known:
            continue
        known.add(key)
        own, counts = [each(entity) for each in extras], (1,) if is_clean else copies()
        # With no repeat at all, a group would be the finest level that has any.
        if len(known) <= 3 and not (is_link or is_clean):
            counts = (max(counts[0], 2),)
        for side, count in enumerate(counts):
            for _ in range(count):
                source, now = side if is_link else chance.randrange(sources), schema.now(thing)
                row = [each[source](now) for each in columns] + [cell(source) for cell in own]
                made.rows[side].append([*map(script, row)])
                made.entities[side].append(entity)
        if sum(map(len, made.rows)) >= size:
            break
    return made
