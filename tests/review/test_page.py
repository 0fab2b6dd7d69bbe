import csv
import io
import json
import signal
from itertools import repeat
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, url2pathname, urlopen

import pandas as pd
import pytest

import pwim_keras
from pwim_keras import InputError, runs
from tests.people import ENTITIES, EXPORTS, PEOPLE
from tests.tiny import LEFT, RIGHT, rows_of

FIRST, SECOND = ([["", key] for key in PEOPLE.id[entity == ENTITIES]] for entity in (0, 2))
ENTITY = dict(zip(PEOPLE.id, ENTITIES, strict=True))


def call(url, path, body=None, **headers):
    data = None if body is None else json.dumps(body).encode()
    with urlopen(
        Request(url + path, data, {"Content-Type": "application/json", **headers})
    ) as reply:
        text = reply.read().decode("utf-8-sig")
    return json.loads(text) if path.startswith("api") else list(csv.DictReader(io.StringIO(text)))


def clusters(url):
    return {row["id"]: row["cluster"] for row in call(url, "download/result.csv")}


def version(url):
    return call(url, "api/status")["status"]["version"]


def answer(url, rows, label, seen=None):
    return call(url, "api/answer", {"rows": rows, "label": label, "version": seen or version(url)})


def correct(url, action, path="api/correct", **more):
    return call(url, path, {"action": action, "version": version(url), **more})


def keys(pair):
    return [row["key"] for row in pair["rows"]]


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.csv"


@pytest.fixture
def url(labels):
    with pwim_keras.Review(PEOPLE, labels=labels, run=labels.with_name("run")) as page:
        yield page.url


def test_answers_are_in_the_file_at_once_and_the_command_gives_the_same_result(url, labels):
    found, asked, before = call(url, "api/question"), [], clusters(url)
    for number in range(25):
        (_, a), (_, b) = rows = keys(question := found["question"])
        asked.append(frozenset((before[a], before[b])))
        label = "unsure" if number == 3 else "yes" if ENTITY[a] == ENTITY[b] else "no"
        found = answer(url, rows, label)
        assert list(rows_of(labels)[-1].values()) == [a, b, label]
        assert question["after"][label]
    assert len({own for own in asked if len(own) > 1}) == sum(len(own) > 1 for own in asked)
    call(url, "api/undo", {"entry": found["entry"]})
    assert len(rows_of(labels)) == 24
    same = pwim_keras.dedupe(PEOPLE, labels=labels, run=labels.with_name("again"))
    assert [*clusters(url).values()] == same.cluster.astype(str).tolist()
    assert call(url, "api/status")["status"]["estimate"].keys() == {"precision", "recall"}
    kept, again = (runs.read_record(labels.with_name(name)) for name in ("run", "again"))
    assert (kept.data, kept.level) == (again.data, again.level)


def test_corrections_do_what_their_previews_said_and_are_undone_in_any_order(url):
    def size(key):
        return [*clusters(url).values()].count(clusters(url)[key[1]])

    before, entries = clusters(url), []
    for action, rows in (("split", FIRST[:1]), ("merge", [FIRST[1], SECOND[0]])):
        preview = correct(url, action, "api/preview", rows=rows)
        assert (preview["others"], preview["before"]) == (0, len({*clusters(url).values()}))
        entries.append(correct(url, action, rows=rows)["entry"])
        assert preview["after"] == len({*clusters(url).values()})
    assert (size(FIRST[0]), size(SECOND[0])) == (1, len(FIRST + SECOND) - 1)
    with pytest.raises(HTTPError, match="409") as refusal:  # it contradicts the first
        answer(url, [FIRST[0], SECOND[0]], "yes")
    assert PEOPLE.set_index("id").street[FIRST[0][1]] in refusal.value.read().decode()
    for entry in entries:
        call(url, "api/undo", {"entry": entry})
    assert clusters(url) == before


def test_what_a_stale_tab_saw_is_not_acted_on(url, labels):
    seen = version(url)
    answer(url, FIRST[:2], "yes", seen)
    answer(url, SECOND[:2], "yes", seen)  # which nobody else has answered
    for stale in (
        lambda: answer(url, FIRST[:2], "no", seen),
        lambda: call(url, "api/correct", {"action": "split", "rows": FIRST[:1], "version": seen}),
        lambda: answer(url, [FIRST[0], ["", "gone"]], "no"),
    ):
        with pytest.raises(HTTPError, match="409"):
            stale()
    assert [row["label"] for row in rows_of(labels)] == ["yes", "yes"]


def test_a_threshold_lasts_and_the_command_goes_by_it(labels):
    with pwim_keras.Review(PEOPLE, labels=labels) as page:
        answer(page.url, FIRST[:2], "yes")
        before, strict = clusters(page.url), {"threshold": 0.9999999}
        preview = correct(page.url, "threshold", "api/preview", **strict)
        entry = correct(page.url, "threshold", **strict)["entry"]
    with pwim_keras.Review(PEOPLE[::-1], labels=labels) as page:
        after = clusters(page.url)
        assert len({*before.values()}) < preview["after"] == len({*after.values()})
        assert len(call(page.url, "download/merged.csv")) == preview["after"]
        assert pwim_keras.dedupe(PEOPLE, labels=labels).cluster.nunique() == preview["after"]
        call(page.url, "api/undo", {"entry": entry})
        assert len({*clusters(page.url).values()}) == len({*before.values()})


def test_of_two_tables_a_merge_keeps_both_links_and_a_confirmed_one_scores_highest(labels):
    with pwim_keras.Review(pd.DataFrame(LEFT), pd.DataFrame(RIGHT), labels=labels) as page:

        def links():
            found = call(page.url, "download/result.csv")
            return {(row["left_id"], row["right_id"]): float(row["score"]) for row in found}

        (a, b), *_, (c, d) = before = links()
        assert call(page.url, "api/status")["status"]["links"] == len(before)
        correct(page.url, "merge", rows=[["left", a], ["right", d]])
        after = links()
    assert {(a, b), (c, d), (a, d), (c, b)} <= after.keys()
    assert after[a, d] == 1


def test_labels_of_several_tables_name_their_sources(labels):
    with pwim_keras.Review(EXPORTS, labels=labels) as page:
        answer(page.url, [["crm", "1001"], ["shop", "1001"]], "no")
        assert "shop_id" in call(page.url, "download/merged.csv")[0]
    assert (
        labels.read_text()
        == "left_source,left_id,right_source,right_id,label\ncrm,1001,shop,1001,no\n"
    )


def test_other_origins_and_hosts_are_refused(url, labels):
    for headers in (
        {"Origin": "http://other.example"},
        {"Host": "other.example"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Content-Type": "text/plain"},
    ):
        with pytest.raises(HTTPError, match=r"40[03]|415"):
            call(url, "api/answer", {"rows": FIRST[:2], "label": "no", "version": ""}, **headers)
    with pytest.raises(HTTPError, match="400"):
        call(url, "api/clusters", Host="other.example")
    assert not labels.exists()


def test_nothing_is_read_or_written_without_the_token(url, labels):
    origin, token, _ = url.rsplit("/", 2)
    paths = ["", "api/status", "api/history", "download/result.csv", "static/page.js"]
    for start in ("/", "//", f"/{token[:-1]}/", f"/{token}0/", f"/{'0' * len(token)}/"):
        for path, body in [
            *zip(paths, repeat(None)),
            ("api/answer", {"rows": FIRST[:2], "label": "no", "version": ""}),
        ]:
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
        answer(page.url, rows := keys(call(page.url, "api/question")["question"]), "yes")
        links = call(page.url, "download/result.csv")
        assert call(page.url, "api/clusters")["clusters"]
    assert [key for _, key in rows] in [[row["left_id"], row["right_id"]] for row in links]
    assert rows_of(tmp_path / "sheet.csv") == [before[0] | {"label": "yes"}, *before[1:]]
    with pytest.raises(InputError):
        pwim_keras.Review("a.csv", labels="b.csv")
    assert "being read" in pwim("review", "a.csv", "--labels", "a.csv").err
