import csv
import io
import json
import os
import shutil
import signal
from itertools import repeat
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, url2pathname, urlopen

import pandas as pd
import pytest

import pwim_keras
from pwim_keras import InputError, runs
from tests.people import ENTITIES, PEOPLE
from tests.tiny import LEFT, RIGHT, rows_of, start_pwim, wait_until

HOSTILE = '<img src=x onerror="document.title=1"> שלום'
FIRST, SECOND = (PEOPLE.index[entity == ENTITIES].tolist() for entity in (0, 2))


def call(url, path, body=None, **headers):
    data = None if body is None else json.dumps(body).encode()
    with urlopen(
        Request(url + path, data, {"Content-Type": "application/json", **headers})
    ) as reply:
        text = reply.read().decode("utf-8-sig")
    return json.loads(text) if path.startswith("api") else list(csv.DictReader(io.StringIO(text)))


def clusters(url):
    return [row["cluster"] for row in call(url, "download/result.csv")]


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.csv"


@pytest.fixture
def url(labels):
    with pwim_keras.Review(PEOPLE, labels=labels, run=labels.with_name("run")) as page:
        yield page.url


def test_answers_are_in_the_file_at_once_and_the_model_learns_from_them(url, labels):
    found, asked = call(url, "api/question"), []
    for number in range(25):
        asked.append(rows := found["pair"]["rows"])
        label = (
            "unsure" if number == 3 else "yes" if ENTITIES[rows[0]] == ENTITIES[rows[1]] else "no"
        )
        found = call(url, "api/labels", {"labels": [[*rows, label]]})
        assert list(rows_of(labels)[-1].values()) == [*PEOPLE.id[sorted(rows)], label]
    assert len({frozenset(rows) for rows in asked}) == 25
    call(url, "api/labels", {"labels": found["undo"]})
    assert len(rows_of(labels)) == 24
    wait_until(lambda: not call(url, "api/status")["refitting"])
    assert call(url, "api/status")["estimate"].keys() == {"precision", "recall"}
    pwim_keras.train(labels, left=PEOPLE, out=labels.with_name("again"))
    kept, again = (runs.read_record(labels.with_name(name)) for name in ("run", "again"))
    assert kept.data == again.data


def test_a_row_is_taken_out_and_two_clusters_are_merged_and_both_are_undone(url):
    before = clusters(url)
    taken = call(url, "api/take-out", {"a": FIRST[0]})
    assert clusters(url).count(clusters(url)[FIRST[0]]) == 1
    joined = call(url, "api/merge", {"a": FIRST[1], "b": SECOND[0]})
    assert len({clusters(url)[row] for row in FIRST[1:] + SECOND}) == 1
    with pytest.raises(HTTPError, match="409"):  # it contradicts the first
        call(url, "api/labels", {"labels": [[FIRST[0], SECOND[0], "yes"]]})
    call(url, "api/labels", {"labels": joined["undo"] + taken["undo"]})
    wait_until(lambda: not call(url, "api/status")["refitting"])
    assert clusters(url) == before


def test_a_threshold_changes_what_its_preview_said(url):
    before, preview = clusters(url), call(url, "api/threshold?threshold=0.9999999")
    assert clusters(url) == before
    call(url, "api/threshold", {"threshold": 0.9999999})
    assert len({*before}) == preview["before"] < preview["after"] == len({*clusters(url)})
    assert len(call(url, "download/merged.csv")) == preview["after"]


def test_other_origins_and_hosts_are_refused(url, labels):
    for headers in (
        {"Origin": "http://other.example"},
        {"Host": "other.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Content-Type": "text/plain"},
    ):
        with pytest.raises(HTTPError, match=r"40[03]|415"):
            call(url, "api/labels", {"labels": [[0, 1, "yes"]]}, **headers)
    with pytest.raises(HTTPError, match="400"):
        call(url, "api/clusters", Host="other.example")
    assert not labels.exists()


def test_nothing_is_read_or_written_without_the_token(url, labels):
    origin, token, _ = url.rsplit("/", 2)
    paths = ["", "api/status", "api/pair?a=0&b=1", "download/result.csv", "static/page.js"]
    for start in ("/", "//", f"/{token[:-1]}/", f"/{token}0/", f"/{'0' * len(token)}/"):
        for path, body in [*zip(paths, repeat(None)), ("api/labels", {"labels": [[0, 1, "no"]]})]:
            with pytest.raises(HTTPError, match="403") as refusal:
                call(origin + start, path, body)
            assert token not in refusal.value.read().decode()
    assert not labels.exists()
    with urlopen(url.removesuffix("/")) as reply:
        assert (reply.url, reply.headers["Set-Cookie"]) == (url, None)


def test_the_browser_gets_a_new_token_from_a_private_file(pwim, url, labels, monkeypatch):
    def open_browser(address):
        file = Path(url2pathname(address.removeprefix("file://")))
        opened.append((address, file.parent.stat().st_mode & 0o777, file.read_text()))
        signal.raise_signal(signal.SIGINT)

    opened = []
    PEOPLE.to_csv(table := labels.with_name("people.csv"), index=False)
    monkeypatch.setattr("webbrowser.open", open_browser)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("DISPLAY", ":0")
    printed = pwim("review", table, "--labels", labels).out.strip()
    ((address, mode, text),), token = opened, printed.split("/")[3]
    assert len(token) >= 32
    assert token not in address + url
    assert (mode, printed in text) == (0o700, True)


def test_a_sheet_from_suggest_keeps_its_other_rows_and_columns(pwim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in (("a.csv", LEFT), ("b.csv", RIGHT)):
        pd.DataFrame(rows).to_csv(name, index=False)
    pwim("fit", "--left", "a.csv", "--right", "b.csv", "--out", "run")
    pwim("suggest", "run", "a.csv", "b.csv", "--count", 5, "--out", "sheet.csv")
    before = rows_of(tmp_path / "sheet.csv")
    assert list(before[0])[:3] == ["label", "left_name", "right_name"]
    with pwim_keras.Review("a.csv", "b.csv", labels="sheet.csv") as page:
        pair = call(page.url, "api/question")["pair"]
        call(page.url, "api/labels", {"labels": [[*pair["rows"], "yes"]]})
        links = call(page.url, "download/result.csv")
        assert call(page.url, "api/clusters")["clusters"]
    assert pair["ids"] in [[row["left_id"], row["right_id"]] for row in links]
    assert rows_of(tmp_path / "sheet.csv") == [before[0] | {"label": "yes"}, *before[1:]]
    with pytest.raises(InputError):
        pwim_keras.Review("a.csv", labels="b.csv")
    assert "being read" in pwim("review", "a.csv", "--labels", "a.csv").err


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver")
def test_in_a_browser_by_keyboard_and_through_a_kill(tmp_path, labels):
    from selenium import webdriver

    PEOPLE.assign(town=PEOPLE.town + HOSTILE).to_csv(tmp_path / "people.csv", index=False)
    options = webdriver.ChromeOptions()
    flags = [
        "headless",
        "disable-background-networking",
        "disable-component-update",
        "no-proxy-server",
    ]
    flags += ["host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with (
        start_pwim("review", tmp_path / "people.csv", "--labels", labels) as process,
        webdriver.Chrome(options, service) as browser,
    ):

        def shows(name, text):
            wait_until(lambda: text in browser.find_element("id", name).text)

        def press(keys):
            webdriver.ActionChains(browser).send_keys(keys).perform()

        try:
            browser.set_window_size(500, 800)
            browser.get(url := process.stdout.readline().strip())
            shows("question", HOSTILE)
            for key, counts in (("s", "0 no, 1 unsure"), ("n", "1 no, 1 unsure"), ("u", "0 no, 1")):
                press(key)
                shows("counts", counts)
            browser.switch_to.new_window("tab")
            browser.get(url)
            shows("counts", "0 no, 1 unsure")
            press("n")
            shows("counts", "1 no")
            press("2")
            shows("summary", "most doubtful first")
            press("/" + PEOPLE.name[FIRST[0]])
            shows("summary", "1 cluster,")
            browser.find_element("xpath", "//button[.='Why']").send_keys("\n")
            shows("why", "Score")
            assert len(browser.find_elements("class name", "bar")) >= 4
            assert (browser.title, browser.find_elements("tag name", "img")) == ("pwim review", [])
            assert browser.execute_script(
                "return document.documentElement.scrollWidth <= innerWidth"
            )
            loaded = browser.execute_script("return performance.getEntriesByType('resource')")
            assert all(each["name"].startswith(url) for each in loaded)
        finally:
            process.kill()
    assert [row["label"] for row in rows_of(labels)] == ["unsure", "no"]
