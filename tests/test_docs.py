import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    titles = (
        tokens[at + 1].content for at, each in enumerate(tokens) if each.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_leads_somewhere(page):
    html = MarkdownIt().enable("table").render(page.read_text("utf-8"))
    for address in re.findall(r'(?:href|src)="(?!https?:)([^"]+)"', html):
        name, _, anchor = address.partition("#")
        assert (target := page.parent / name if name else page).exists(), address
        assert not anchor or anchor in anchors(target), address


def test_every_module_that_is_named_exists():
    texts = [each.read_text("utf-8") for each in (*PAGES, *ROOT.glob("pwim_keras/**/*.py"))]
    named = {name for text in texts for name in re.findall(r"`([\w/]+/\w+\.py)`", text)}
    assert named
    assert not [name for name in named if not [*ROOT.glob(f"[bpste]*/**/{name}"), *ROOT.glob(name)]]
