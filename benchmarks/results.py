"""Write docs/results.md and its plots from the files in benchmarks/results/.

python benchmarks/results.py [--check]
"""

import argparse
import re
import sys
from pathlib import Path

import jinja2
import numpy as np
import summaries
from matplotlib.figure import Figure
from measuring import kept

DOCS = Path(__file__).parents[1] / "docs"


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
        "percent": "{:.1%}".format,
        "gap": "{:.1e}".format,
    }
    return templates.get_template("results.md.jinja").render(vars(summaries), kept=kept)


def draw_noise() -> None:
    noise, figure = kept("noise"), Figure(figsize=(8, 3.2), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (kind, systems) in zip(panels, noise["max_f1"].items(), strict=True):
        for name, figures in systems.items():
            axes.plot([100 * rate for rate in noise["rates"]], figures, "o-", label=name)
        axes.set(xlabel=f"% of words with {kind}".replace("with merged", "merged into"))
        axes.grid(alpha=0.3)
    panels[0].set(ylabel="test max F1")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(DOCS / "noise.png", dpi=110)


def draw_learning_curves() -> None:
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    panels, kinds = figure.subplots(2, len(summaries.CORPORA), sharex="col"), {}
    for (dev, test), (corpus, title) in zip(panels.T, summaries.CORPORA.items(), strict=True):
        for preset in summaries.PUBLISHED:
            if result := kept(f"paper/{corpus}.{preset}.0"):
                style = "-" if "-lm-" in preset else ":" if "word" in preset else "--"
                colour = "C0" if "c2w" in preset else "C1" if "cnn" in preset else "0.3"
                look = {"linestyle": style, "color": colour, "linewidth": 1}
                for axes, key, step in (
                    (dev, "dev_average_precision", 1),
                    (test, "test_max_f1", 0.5),
                ):
                    curve = summaries.numbers(result[key])
                    (line,) = axes.plot(step * np.arange(1, len(curve) + 1), curve, **look)
                kinds[re.sub(r"paper-|-[a-z]+gram|-(random|pretrained).*", "", preset)] = line
        dev.set(title=title)
        test.set(xlabel="epoch")
        test.xaxis.get_major_locator().set_params(integer=True)
    panels[0, 0].set(ylabel="dev average precision")
    panels[1, 0].set(ylabel="test max F1")
    figure.legend(kinds.values(), kinds, loc="outside upper center", ncols=len(kinds))
    figure.savefig(DOCS / "learning.png", dpi=100)


def draw_published() -> None:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    panels, rows = figure.subplots(1, 3, sharey=True), range(len(summaries.PUBLISHED))
    for column, (corpus, title) in enumerate(summaries.CORPORA.items()):
        axes, published = panels[column], [each[column] for each in summaries.PUBLISHED.values()]
        axes.plot(published, rows, "o", color="0.4", markerfacecolor="none", label="published")
        for row, preset in enumerate(summaries.PUBLISHED):
            if found := summaries.values(f"paper/{corpus}.{preset}", "best_on_test.max_f1"):
                axes.plot([published[row], np.mean(found)], [row, row], color="C0", alpha=0.4)
                axes.plot(np.mean(found), row, "o", color="C0", label="measured")
        axes.set(title=title, xlabel="max F1, best on test")
        axes.grid(alpha=0.3)
    panels[0].set_yticks(rows, [preset.removeprefix("paper-") for preset in summaries.PUBLISHED])
    panels[0].invert_yaxis()
    marks, names = (each[:2] for each in panels[0].get_legend_handles_labels())
    figure.legend(marks, names, loc="outside upper center", ncols=2)
    figure.savefig(DOCS / "published.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    if not parser.parse_args().check:
        (DOCS / "results.md").write_text(page(), "utf-8")
        draw_noise()
        draw_learning_curves()
        draw_published()
    elif (DOCS / "results.md").read_text("utf-8") != page():
        sys.exit("docs/results.md is out of date. Run python benchmarks/results.py.")


if __name__ == "__main__":
    main()
