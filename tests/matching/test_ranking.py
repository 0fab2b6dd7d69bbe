import numpy as np
import pytest

from tests.tiny import TEST, rows_of, write_rows


def test_few_candidates_are_all_scored_and_copies_are_all_returned(matcher):
    query, candidates = TEST.text_a[0], [*TEST.text_b[:20], "", *TEST.text_b[:20]]
    scores = matcher.score([query] * 20, candidates[:20])
    best = np.argsort(-scores)[:3]
    found = matcher.rank(query, candidates, k=5)
    assert [m.position for m in found] == [best[0], best[0] + 21, best[1], best[1] + 21, best[2]]
    assert [m.score for m in found[::2]] == pytest.approx(scores[best], abs=1e-5)


def test_many_candidates_are_shortlisted_for_each_query(matcher):
    queries = [TEST.text_b[7] + "!", "", "ꙮꙮꙮ", TEST.text_b[30]]
    found = matcher.rank_many(queries, TEST.text_b, k=1, shortlist=1)
    assert [[m.text for m in each] for each in found] == [[TEST.text_b[7]], [], [], [queries[3]]]


def test_a_query_that_nothing_matches_gets_none_of_these(matcher):
    candidates, query = TEST.text_b[:20], TEST.text_a[0]
    enough = matcher.score([query] * 20, candidates) >= matcher.threshold
    assert 0 < enough.sum() < 20
    found = matcher.rank(query, candidates, 20, abstain=True)
    assert sorted(m.position for m in found) == np.flatnonzero(enough).tolist()
    assert matcher.rank(query, np.array(candidates)[~enough].tolist(), abstain=True) == []
    assert [m.position for m in matcher.rank(candidates[4], candidates, 1, abstain=True)] == [4]


def test_a_query_that_shares_no_spelling_still_gets_its_row(pwim, run_folder, tmp_path):
    queries, candidates = (
        write_rows(tmp_path / name, [{"text": text} for text in texts])
        for name, texts in (("q.csv", ["ꙮꙮꙮ", TEST.text_b[7]]), ("c.csv", TEST.text_b))
    )
    flags = ["--queries", queries, "--candidates", candidates, "--k", 1, "--shortlist", 1]
    assert pwim("rank", run_folder, *flags, "--out", tmp_path / "o.csv").status == 0
    found = [(row["query"], row["text"], row["rank"]) for row in rows_of(tmp_path / "o.csv")]
    assert found == [("ꙮꙮꙮ", "", ""), (TEST.text_b[7], TEST.text_b[7], "1")]
