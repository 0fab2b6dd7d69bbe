"""From several exports to one master list."""

import json
import re
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import tensorflow as tf

import pwim_keras
from tests.people import EXPORTS, f1, strangers
from tests.tiny import rows_of

FILES = [f"{name}.csv" for name in EXPORTS]


def entities(rows):
    """Each customer's number is in their e-mail address."""
    emails = rows[["email", "E-mail", "Email Address"]].fillna("").sum(axis=1)
    return np.array([int(re.search(r"\d+", own)[0]) for own in emails])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in EXPORTS.items():
        table.to_csv(f"{name}.csv", index=False)
    return tmp_path


@pytest.fixture(scope="module")
def rows():
    return pwim_keras.dedupe(EXPORTS)


def test_every_row_and_column_comes_back_with_its_source(rows):
    assert f1(entities(rows), rows) > 0.94
    assert rows.columns[-1] == "doubtful"
    for name, table in EXPORTS.items():
        own = rows[rows.source == name]
        assert own[table.columns].to_numpy().tolist() == table.to_numpy().tolist()
        assert own.source_id.tolist() == table.iloc[:, 0].tolist()
    other = pwim_keras.dedupe({name: pl.from_pandas(own) for name, own in EXPORTS.items()})
    assert other["cluster"].to_list() == rows.cluster.tolist()


def test_a_master_row_names_its_rows_and_follows_the_rules(rows, pwim, folder):
    master = pwim_keras.merge(
        rows, prefer=["source=crm", "updated_at"], take={"Total Spent": "sum"}
    )
    assert [*master] == [
        *("cluster", "cluster_size", "source", "crm_id", "shop_id", "news_id"),
        *(
            "Full Name",
            "email",
            "phone",
            "Shipping Address",
            "updated_at",
            "Total Spent",
            "doubtful",
        ),
    ]
    assert sorted("; ".join(master.shop_id.dropna()).split("; ")) == [
        *EXPORTS["shop"]["Customer ID"]
    ]
    crm = master.merge(EXPORTS["crm"], left_on="crm_id", right_on="contact_id")
    assert len(crm) > 60
    assert (crm["Shipping Address"] == crm.street + ", " + crm.town).all()
    flags = ["--prefer", "source=crm", "--prefer", "updated_at", "--take", "Total Spent=sum"]
    assert pwim("dedupe", *FILES, "--out", "rows.csv", "--merged", "master.csv", *flags).status == 0
    written = rows_of(folder / "master.csv")
    assert [row["Full Name"] for row in written] == [*master["Full Name"].fillna("")]
    total = sum(Decimal(row["Total Spent"] or 0) for row in written)
    assert total == sum(map(Decimal, EXPORTS["shop"]["Total Spent"]))
    assert (
        "differed within a cluster in 'Total Spent'"
        in pwim("dedupe", *FILES, "--merged", "m.csv").err
    )


def test_clusters_last_though_a_source_renumbers_its_rows(rows):
    shop = EXPORTS["shop"]
    later = EXPORTS | {"shop": shop[::-1].assign(**{"Customer ID": [*shop["Customer ID"]]})[3:]}
    again = pwim_keras.dedupe(later, previous=rows)
    assert (
        again[again.source == "shop"].cluster.tolist()
        == [*rows[rows.source == "shop"].cluster][::-1][3:]
    )


def test_a_rule_may_name_several_columns_by_any_sources_names(rows):
    found = pwim_keras.dedupe(EXPORTS, same="Full Name+Mobile", unique_in=(), threshold=1)
    phone = (found.phone.fillna("") + found.Mobile.fillna("")).str[-6:]
    name = (found.first_name + " " + found.last_name).fillna(found["Full Name"]).str.lower()
    groups = found[phone != ""].groupby([name, phone])
    assert (groups.source.nunique() > 1).sum() > 10
    assert (groups.cluster.nunique() == 1).all()
    assert found.cluster.nunique() > rows.cluster.nunique()


def test_a_workbooks_second_sheet_is_filled_in_and_given_back(pwim, folder):
    flags = [*FILES, "--threshold", 0.9999]  # so that much is in doubt
    pwim("dedupe", *flags, "--out", "rows.xlsx")
    first, second = (book := openpyxl.load_workbook("rows.xlsx")).worksheets
    assert (first.freeze_panes, bool(first.auto_filter.ref)) == ("A2", True)
    assert first.column_dimensions["D"].width > 20
    header, *lines = second.values
    at = next(at for at, line in enumerate(lines) if line[1] == "apart")
    second.cell(at + 2, header.index("label") + 1, "yes")
    book.save("filled.xlsx")
    result = pwim(
        "dedupe", *flags, "--labels", "filled.xlsx", "--previous", "rows.xlsx", "--out", "b.csv"
    )
    assert result.status == 0, result.err
    cluster = {
        (row["source"], row["source_id"]): row["cluster"] for row in rows_of(folder / "b.csv")
    }
    assert cluster[lines[at][-4:-2]] == cluster[lines[at][-2:]]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["crm.csv", "gone.csv"], "gone.csv"),
        (["crm.csv", "crm.csv"], "both be the source"),
        ([*FILES, "--merged", "m.csv", "--take", "Total Spent=mean"], "one of sum"),
        ([*FILES, "--merged", "m.csv", "--take", "email=sum"], "no number"),
        ([*FILES, "--merged", "m.csv", "--prefer", "source=web"], "no row has 'web'"),
    ],
)
def test_a_mistake_is_named_before_any_work(pwim, folder, words, cause):
    result = pwim("dedupe", *words, "--out", "rows.csv")
    assert (result.status, cause in result.err, "Fitting" in result.err) == (2, True, False)
    assert sorted(path.name for path in folder.iterdir()) == sorted(FILES)


@pytest.mark.slow
def test_a_row_in_any_sources_columns_is_looked_up_and_scored(pwim, folder):
    pwim("dedupe", *FILES, "--out", "rows.csv", "--merged", "master.csv", "--run", "run")
    pwim("index", "run", "rows.csv", "--out", "index")
    master = next(
        row for row in rows_of(folder / "master.csv") if row["source"] == "crm; shop; news"
    )
    crm = EXPORTS["crm"].set_index("contact_id").loc[master["crm_id"]].to_dict()
    shop = EXPORTS["shop"].set_index("Customer ID").loc[master["shop_id"][:4]].to_dict()
    matcher, version = pwim_keras.Matcher.load("run"), pwim_keras.export("run", "models").path
    with (
        matcher.index("index") as index,
        pwim_keras.Server("models", port=0, rest_port=0, index="index") as server,
        pwim_keras.Client(server.address, "pwim") as client,
    ):
        for lookup in (index.lookup, client.lookup):
            for row in (crm, shop):
                best = lookup(row)[0]
                assert (best.cluster, best.master["crm_id"]) == (
                    int(master["cluster"]),
                    master["crm_id"],
                )
        score = client.score([crm], [shop])
    assert score == pytest.approx(matcher.score([crm], [shop]), abs=1e-5)
    said = pwim(
        "rank", "run", "--query", json.dumps(shop), "--candidates", "index", "--out", "r.jsonl"
    )
    assert json.loads((folder / "r.jsonl").read_text().splitlines()[0])["master"] == best.master, (
        said
    )
    signatures = tf.saved_model.load(version).signatures
    texts = [
        signatures[f"record_{name}"](
            **{re.sub(r"\W", "_", f"column_{k}".lower()): tf.constant([v]) for k, v in row.items()}
        )["text"]
        for name, row in (("crm", crm), ("shop", shop))
    ]
    served = signatures["serving_default"](text_a=texts[0], text_b=texts[1])["score"]
    assert served.numpy() == pytest.approx(score, abs=1e-5)


def test_either_of_two_phones_counts():
    people = pd.DataFrame(strangers(80)).assign(mobile=[own["phone"] for own in strangers(80, 1)])
    people["name"] = people.name.str[0] + ". " + people.town  # which tells few of them apart
    one = people[["name"]].assign(tel=people.phone.where(people.index % 2 == 0, people.mobile))
    links = pwim_keras.link(people[["name", "phone", "mobile"]], one)
    assert links.left_id.tolist() == links.right_id.tolist() == [*range(1, 81)]
