"""Write docs/results.md and its plot from the files in benchmarks/results/.

python benchmarks/results.py [--check]
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import jinja2
import summaries
from matplotlib.figure import Figure
from measuring import RESULTS
from paper import PUBLISHED, paper_table
from variants import STUDIES

DOCS = Path(__file__).parents[1] / "docs"


def result(name: str) -> dict[str, Any] | None:
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else None


def page() -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "f3": "{:.3f}".format,
        "f1": "{:.1f}".format,
        "n": "{:,.0f}".format,
        "percent": "{:.0%}".format,
        "gap": "{:.1e}".format,
        "spread": lambda values: summaries.mean_and_deviation(list(values)),
    }
    return templates.get_template("results.md.jinja").render(
        result=result,
        results_of=summaries.results_of,
        figure=summaries.figure,
        corpora=summaries.CORPORA,
        published=PUBLISHED,
        paper_table=paper_table,
        studies=STUDIES,
    )


def draw_noise(noise: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (kind, systems) in zip(panels, noise["max_f1"].items(), strict=True):
        for name, figures in systems.items():
            axes.plot([100 * rate for rate in noise["rates"]], figures, "o-", label=name)
        axes.set(xlabel=f"% of words with {kind}".replace("with merged", "merged into"))
        axes.grid(alpha=0.3)
    panels[0].set(ylabel="test max F1")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    if not parser.parse_args().check:
        (DOCS / "results.md").write_text(page(), "utf-8")
        if noise := result("noise"):
            draw_noise(noise, DOCS / "noise.png")
    elif (DOCS / "results.md").read_text("utf-8") != page():
        sys.exit("docs/results.md is out of date. Run python benchmarks/results.py.")


if __name__ == "__main__":
    main()
