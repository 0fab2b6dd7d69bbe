"""The examples of the README and the docs."""

import ast
import re
import shlex
from pathlib import Path

import pytest

from pwim_keras import config
from pwim_keras.cli import main
from pwim_keras.data import sample
from pwim_keras.network.supervision import tables
from pwim_keras.tuning.space import Space
from tests.tiny import TINY

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for own, text in found if own == language]


def commands(page):
    """The arguments of each `pwim` line. Two spaces or a # start a remark."""
    lines = (line.strip() for block in blocks(page, "") for line in block.splitlines())
    own = (re.split(r"  +", line)[0] for line in lines if line.startswith("pwim "))
    return [shlex.split(line, comments=True)[1:] for line in own]


@pytest.fixture
def small(monkeypatch, tmp_path):
    """An empty working directory, and a default model and a sample that train in seconds."""
    preset, quick = config._preset, TINY.replace(epochs=1, lm_weight=0).model_dump()
    monkeypatch.setattr(config, "_preset", lambda n: quick if n == "default" else preset(n))
    monkeypatch.setattr(sample, "_TRAIN", 520)
    monkeypatch.setattr(tables, "_FEW_TO_SPLIT", 0)  # or four models would be trained
    monkeypatch.chdir(tmp_path)


def test_every_command_that_is_shown_has_its_flags_and_every_script_its_syntax(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shown = [each for page in PAGES for each in commands(page)]
    assert len(shown) > 50
    for arguments in shown:
        main._parse(arguments)
    assert all(ast.parse(text).body for page in PAGES for text in blocks(page, "python"))


def test_the_search_space_that_is_shown_is_valid(tmp_path):
    (text,) = blocks(ROOT / "docs/tuning.md", "toml")
    (tmp_path / "space.toml").write_text(text)
    space = Space.load(tmp_path / "space.toml")
    space.check(config.Config())
    assert "context_units" in space.varied


@pytest.mark.slow
@pytest.mark.usefixtures("small")
def test_the_readme_runs_from_top_to_bottom_and_then_the_page_on_using_a_run(pwim, tmp_path):
    # These wait for a browser, a client or a server, or take long. Other tests run them.
    skipped = ("review", "export", "serve", "query")
    readme = [each for each in commands(ROOT / "README.md")[1:] if each[0] not in skipped]
    assert readme[0] == ["sample", "demo"]
    for arguments in readme:
        done = pwim(*arguments)
        assert done.status == 0, (arguments, done.err)
    (script,) = blocks(ROOT / "README.md", "python")
    script = re.sub(r"matcher = pwim_keras.train.*\n", "", script).replace("/first", "/tickets")
    exec(script, names := {})
    assert names["grouped"].cluster.nunique() < len(names["grouped"])

    for name in ("tickets", "new", "today"):
        (tmp_path / f"{name}.csv").write_bytes((tmp_path / "demo/tickets.csv").read_bytes())
    for arguments in commands(ROOT / "docs/using.md"):
        if arguments[1] == "runs/tickets" and "--remove" not in arguments:
            done = pwim(*arguments)
            assert done.status == 0, (arguments, done.err)
