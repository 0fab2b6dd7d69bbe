import json
import re

import pytest
from scipy.special import logit

from tests.tiny import LEFT, MATCHES, RIGHT, rows_of, write_rows

TRUE = {(each["left_id"], each["right_id"]) for each in MATCHES}


def test_link_writes_ids_scores_and_rows_and_reports_its_own_figures(
    pwim, records_folder, files, tmp_path
):
    flags = ["--one-to-one", "--keep-unmatched", "both", "--matches", files.matches]
    done = pwim(
        "link", records_folder, files.left, files.right, *flags, "--out", tmp_path / "l.csv"
    )
    rows = rows_of(tmp_path / "l.csv")
    fields = [
        f"{side}_{name}" for side in ("left", "right") for name in ("name", "details", "price")
    ]
    assert list(rows[0]) == ["left_id", "right_id", "score", *fields, "doubtful"]
    for side, table in (("left", LEFT), ("right", RIGHT)):
        written = [(row[f"{side}_id"], row[f"{side}_name"]) for row in rows if row[f"{side}_id"]]
        assert sorted(written) == sorted((row["id"], row["name"]) for row in table)
    links = {(row["left_id"], row["right_id"]) for row in rows if row["score"]}
    right = len(links & TRUE)
    assert f"precision {right / len(links):.3f}, recall {right / len(TRUE):.3f}" in done.err


def test_an_index_stands_in_for_the_right_table(pwim, records_folder, files, tmp_path):
    assert pwim("index", records_folder, files.right, "--out", tmp_path / "i").status == 0
    for command in (
        ["link", records_folder, files.left],
        ["rank", records_folder, "--queries", files.left, "--k", 1, "--candidates"],
    ):
        saved, plain = (
            re.sub(r",[01]\.\d+(e-\d+)?", "", pwim(*command, right).out)
            for right in (tmp_path / "i", files.right)
        )
        assert saved == plain
        assert saved.count("\n") > 80


def test_rank_keeps_the_querys_columns_and_can_answer_none(pwim, records_folder, files, tmp_path):
    asked = write_rows(
        tmp_path / "q.csv", [RIGHT[3], RIGHT[4] | {"name": "雨", "details": "", "price": ""}]
    )
    flags = ["--queries", asked, "--candidates", files.right, "--k", 1, "--abstain"]
    pwim("rank", records_folder, *flags, "--out", tmp_path / "r.csv")
    found = [(row["query_id"], row["id"]) for row in rows_of(tmp_path / "r.csv")]
    assert found == [(RIGHT[3]["id"],) * 2, (RIGHT[4]["id"], "")]


def test_a_partly_filled_sheet_is_a_training_file_and_is_never_overwritten(
    pwim, records_folder, files, tmp_path
):
    sheet, command = tmp_path / "sheet.csv", ["suggest", records_folder, files.left, files.right]
    assert pwim(*command, "--count", 30, "--out", sheet).status == 0
    rows = rows_of(sheet)
    assert {row["label"] for row in rows} == {""}
    for row in rows[:20]:
        row["label"] = "Yes" if (row["left_id"], row["right_id"]) in TRUE else "no"
    write_rows(sheet, rows)
    for tables in ([], ["--left", files.left, "--right", files.right]):
        read = [
            json.loads(line) for line in pwim("inspect", sheet, "--rows", *tables).out.splitlines()
        ]
        expected = [(row["left_name"], row["label"] == "Yes") for row in rows[:20]]
        assert [(pair["text_a"][0], pair["label"]) for pair in read] == expected
    assert pwim(*command, "--out", sheet).status == 2
    again = pwim(*command, "--skip", sheet).out
    assert not any(f"{row['left_id']},{row['right_id']}," in again for row in rows[:20])


def test_score_takes_id_pairs_or_a_record_in_json(pwim, records_folder, files, linker):
    by_id = {row["id"]: row for row in LEFT + RIGHT}
    records = [by_id[key] for key in MATCHES[0].values()]
    (expected,) = linker.score(records[:1], records[1:])
    scored = pwim(
        "score", records_folder, files.matches, "--left", files.left, "--right", files.right
    )
    *ids, score, _ = scored.out.splitlines()[1].split(",")
    assert (ids, float(score)) == (list(MATCHES[0].values()), pytest.approx(expected, abs=1e-5))
    typed = pwim("score", records_folder, "--pair", *map(json.dumps, records))
    assert float(typed.out.split()[0]) == pytest.approx(expected, abs=1e-5)


def test_a_typed_record_that_nests_too_deep_is_refused(pwim, records_folder):
    done = pwim("score", records_folder, "--pair", '{"name":' + "[" * 5000, "{}")
    assert (done.status, "more than 64 deep" in done.err) == (2, True)


def test_dedupe_measures_itself_against_a_column_that_it_does_not_read(
    pwim, records_folder, tmp_path
):
    rows = [row | {"truth": n} for n, row in enumerate(LEFT[::9])]
    rows += [row | {"id": f"copy of {row['id']}"} for row in rows]
    flags = ["--cluster-column", "truth", "--threshold", 1]
    done = pwim("dedupe", records_folder, write_rows(tmp_path / "t.csv", rows), *flags)
    assert "precision 1.000, recall 1.000, F1 1.000, candidate recall 1.000" in done.err


def test_explain_takes_ids_and_gives_each_fields_effect(pwim, records_folder, linker, files):
    a, b = LEFT[0], RIGHT[0]
    assert "--left" in pwim("explain", records_folder, a["id"], b["id"]).err
    tables = ["--left", files.left, "--right", files.right]
    found = json.loads(pwim("explain", records_folder, a["id"], b["id"], *tables, "--json").out)
    whole, without = logit(linker.score([a, a | {"name": ""}], [b, b | {"name": ""}]))
    assert found["fields"][0]["effect"] == pytest.approx(whole - without, abs=1e-2)
    assert "\x1f" not in linker.rank(a, RIGHT)[0].text
