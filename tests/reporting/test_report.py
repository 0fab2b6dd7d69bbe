import shutil
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt

from pwim_keras import runs
from pwim_keras.data.task import Task
from pwim_keras.reporting.report import write_report
from tests.tiny import DEV

HOSTILE = '<script>document.title="run"</script><img src=x onerror="alert(1)"> {{ 7 * 7 }} 登录'


@pytest.fixture(scope="module")
def page(run_folder, matcher, tmp_path_factory):
    """A report in which the first dev pair is hostile, and the only error."""
    run = replace(runs.open_run(run_folder), path=tmp_path_factory.mktemp("report"))
    dev = replace(DEV, text_a=[HOSTILE, *DEV.text_a[1:]], text_b=[HOSTILE, *DEV.text_b[1:]])
    predictions = matcher.predict(dev.text_a, dev.text_b)
    dev = replace(dev, labels=np.append(1 - predictions.label[0], predictions.label[1:]))
    write_report(run, dev, {"model": predictions, "lexical": predictions}, matcher.explain)
    return run.path / runs.REPORT


def test_a_run_has_a_card_and_a_report_with_its_figures(run_folder, matcher):
    figures = matcher.metrics["dev"]["model"]
    card = (run_folder / runs.CARD).read_text("utf-8")
    assert f"| model | {figures['max_f1']:.3f} | {figures['f1']:.3f} |" in card
    cells = (matcher.threshold, figures["precision"], figures["recall"], figures["f1"])
    row = "".join(f"<td>{value:.3f}</td>" for value in cells)
    assert row in (run_folder / runs.REPORT).read_text("utf-8")


def test_texts_and_label_names_stay_text(page, run_folder, matcher, tmp_path):
    assert "&lt;script&gt;" in page.read_text("utf-8")
    assert "<script" not in page.read_text("utf-8")
    run = replace(runs.open_run(run_folder), path=tmp_path)
    run.record.task = Task(classes=("[a](b) | *c*", "<i>\n# d"))
    predictions = matcher.predict(DEV.text_a, DEV.text_b)
    write_report(run, DEV, {"model": predictions}, matcher.explain)
    card = MarkdownIt().enable("table").render((tmp_path / runs.CARD).read_text("utf-8"))
    assert "<td>binary: [a](b) | *c*, &lt;i&gt; # d</td>" in card


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver")
@pytest.mark.slow
def test_chromium_shows_the_page_whole_and_runs_nothing(page):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-background-networking", "no-proxy-server"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        browser.get(page.as_uri())
        assert browser.title.endswith("training report")
        assert HOSTILE in [text.text for text in browser.find_elements("class name", "text")]
        pictures = browser.find_elements("tag name", "img")
        assert [picture.get_property("naturalWidth") > 0 for picture in pictures] == [True] * 4
        assert browser.find_elements("class name", "aligned")
        assert not browser.execute_script("return performance.getEntriesByType('resource')")
