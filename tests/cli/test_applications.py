import csv
import json

import pytest

from tests.tiny import TEST, rows_of, start_pwim


@pytest.fixture
def tickets(tmp_path):
    texts = [*TEST.text_a[:12], "", '=HYPERLINK("x")', *TEST.text_b[:12], TEST.text_a[0]]
    with (tmp_path / "tickets.csv").open("w", newline="") as file:
        rows = ([f"{number:03}", text, "old"] for number, text in enumerate(texts))
        csv.writer(file).writerows([["id", "text", "score"], *rows])
    return tmp_path / "tickets.csv"


def test_dedupe_returns_every_row_and_a_new_threshold_needs_no_model(pwim, run_folder, tickets):
    out = tickets.with_name("groups.csv")
    assert pwim("dedupe", run_folder, tickets, "--out", out).status == 0
    rows = rows_of(out)
    assert list(rows[0])[3:] == [
        "cluster",
        "cluster_size",
        "representative",
        "pwim_score",
        "doubtful",
    ]
    assert [(row["id"], row["score"]) for row in rows] == [(f"{n:03}", "old") for n in range(27)]
    assert rows[0]["cluster"] == rows[-1]["cluster"]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())

    strict = tickets.with_name("strict.csv")
    again = start_pwim(
        *("dedupe", run_folder, tickets, "--out", strict, "--threshold", 1),
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert "tensorflow" not in again.communicate()[1]
    clusters = [len({row["cluster"] for row in each}) for each in (rows, rows_of(strict))]
    assert clusters[0] < clusters[1] == 26


def test_rank_writes_the_candidates_own_rows_for_each_query(pwim, run_folder, tickets, matcher):
    queries, out = tickets.with_name("new.txt"), tickets.with_name("best.csv")
    queries.write_text("cannot log in\nwhere is my invoice\n")
    flags = ["rank", run_folder, "--candidates", tickets, "--queries", queries, "--k", 2]
    assert pwim(*flags, "--out", out).status == 0
    rows = rows_of(out)
    assert [row["query_row"] + row["rank"] for row in rows] == ["11", "12", "21", "22"]
    expected = matcher.score([row["query"] for row in rows], [row["text"] for row in rows])
    assert [float(row["pwim_score"]) for row in rows] == pytest.approx(expected, abs=1e-5)
    assert pwim(*flags, "--out", queries).status == 2
    assert queries.read_text().startswith("cannot")


def test_explain_prints_both_texts_as_text_and_draws(pwim, run_folder, tmp_path):
    result = pwim("explain", run_folder, "log in \x1b[31m [b]", "log", "--out", tmp_path / "a.png")
    assert "(unmatched)" in result.out
    assert "\x1b" not in result.out
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert pwim("explain", run_folder, "a", "b", "--out", tmp_path / "a.jpg").status == 2


def test_neighbours_shows_runs_side_by_side(pwim, run_folder, tmp_path, matcher):
    (tmp_path / "same").symlink_to(run_folder)
    result = pwim("neighbours", run_folder, "pasword", "--beside", tmp_path / "same", "--k", 2)
    nearest = matcher.neighbours(["pasword"])["pasword"][0][0]
    assert result.out.splitlines()[2].split()[1::2] == [nearest, nearest]
    as_json = json.loads(pwim("neighbours", run_folder, "pasword", "--json").out)
    assert as_json[str(run_folder)]["pasword"][0][0] == nearest
