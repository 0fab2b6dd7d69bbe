import itertools
from pathlib import Path

import keras_tuner
import pytest

from pwim_keras import Config, InputError
from pwim_keras.config import preset_names
from pwim_keras.tuning.space import Space

TUNING = Path(__file__).parents[2] / "tuning"


@pytest.mark.parametrize("file", sorted(TUNING.glob("*.toml")), ids=lambda path: path.name)
def test_shipped_spaces_give_valid_configurations(file):
    space = Space.load(file)
    base = Config.load(space.preset)
    space.check(base)
    assert set(space.declare(keras_tuner.HyperParameters())) == set(space.varied)


def test_the_editable_general_space_is_the_built_in_one():
    assert Space.load(TUNING / "general.toml") == Space.load(None)


def test_the_paper_grid_is_the_papers_twelve_subword_rows():
    space, hp = Space.load(TUNING / "paper.toml"), keras_tuner.HyperParameters()
    space.declare(hp)
    grid = set()
    for values in itertools.product(*(choice.values for choice in hp.space)):
        hp.values = dict(zip(space.space, values, strict=True))
        grid.add(Config.load(space.preset, **space.declare(hp)))
    assert grid == {Config.load(name) for name in preset_names() if name.endswith("gram")}
    assert len(grid) == 12


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dropuot = [0.1]", "did you mean dropout"),
        ("ngram = [1, 4]", "ngram is 4"),
        ("dropout = { min = 0.1, max = 1.5 }", "dropout is 1.5"),
        ("dropout = { min = 0.5, max = 0.1 }", "space.dropout"),
        ("dropout = 0.1", "list of choices"),
        ("dropout = []", "no choices"),
        ("seed = [1, 2]", "dev split"),
    ],
)
def test_a_mistake_in_a_space_is_named(line, message, tmp_path):
    (tmp_path / "space.toml").write_text(f"[space]\n{line}\n")
    with pytest.raises(InputError, match=message):
        Space.load(tmp_path / "space.toml").check(Config())
