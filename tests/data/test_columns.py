import itertools

import pytest

from pwim_keras.data.reader import read_pairs
from pwim_keras.errors import InputError


@pytest.mark.parametrize(
    "names",
    [
        ("sentence1", "sentence2", "gold_label"),
        ("Question 1", " QUESTION_2 ", "Is Duplicate"),
        ("premise", "hypothesis", "label"),
        ("#1 String", "#2 String", "Quality"),
        ("textA", "textB", "score"),
        ("left_title", "right_title", "same?"),
        ("句子1", "句子2", "标签"),
    ],
)
def test_names_settle_the_roles_in_any_order(save, triples, tickets, names):
    rows = [(label, b, "some remark or other", a) for a, b, label in tickets]
    assert triples(save([(names[2], names[1], "remark", names[0]), *rows])) == tickets


@pytest.mark.parametrize("header", [[], [[f"Feld {letter}" for letter in "MNOPQRSTU"]]])
@pytest.mark.parametrize("place", range(9))
def test_content_settles_the_roles_wherever_the_label_stands(save, triples, tickets, header, place):
    rows = []
    for n, (a, b, label) in enumerate(tickets):
        topic = ["Billing stuff", "Login"][n // 6]
        row = [n, 2012 + n % 3, topic, a, f"T-{n}", b, f"https://x.test/{n}", f"{n + 1} Mar 2024"]
        rows.append([*row[:place], label, *row[place:]])
    assert triples(save(header + rows)) == tickets


def test_texts_without_spaces_are_told_from_a_worded_label(save):
    texts = ["我忘记了密码怎么办", "如何重置我的密码", "パスワードを忘れました", "ฉันลืมรหัสผ่าน"]
    pairs = list(itertools.permutations(texts, 2))
    rows = [(["相似", "不同"][n % 2], a, b) for n, (a, b) in enumerate(pairs)]
    read = read_pairs(save(rows), positive="相似")
    assert list(zip(read.text_a, read.text_b, strict=True)) == pairs
    assert read.labels.tolist() == [1, 0] * 6


def test_sts_layout_with_optional_sources_and_no_header(save, triples, tickets):
    rows = [(a, b, n / 4) for n, (a, b, _) in enumerate(tickets)]
    lines = [
        f"{'news' if n < 6 else 'forum'}\tset{n // 4}\t2012test\t{2 * n:04}\t{score:.3f}\t{a}\t{b}"
        + ("\tA news wire, by kind permission\tAnother news wire" if n > 8 else "")
        for n, (a, b, score) in enumerate(rows)
    ]
    assert triples(save("\n".join(lines))) == rows


def test_topic_that_both_texts_quote_is_no_text_even_if_it_never_repeats(triples):
    topics = ["New York", "Big Ben", "The Alps", "Lake Como"]
    rows = [(f"I am off to see {t} today", f"{t} is where I am going", "Y") for t in topics]
    read = triples([(topic, *row) for topic, row in zip(topics, rows, strict=True)])
    assert read == [(a, b, 1) for a, b, _ in rows]


def test_numbered_ids_named_like_texts_give_way_to_the_texts(save, triples, tickets):
    rows = [(n, n + 50, *row) for n, row in enumerate(tickets)]
    assert triples(save([("q1", "q2", "q1_text", "q2_text", "label"), *rows])) == tickets


def test_three_columns_of_text_need_the_flags(save, triples, tickets):
    rows = [("mine", "note", "theirs", "ok")]
    rows += [(a, f"Checked by the team, case {n}", b, y) for n, (a, b, y) in enumerate(tickets)]
    with pytest.raises(InputError, match=r"'mine'.*'note'.*'theirs'.*text_a= and text_b="):
        read_pairs(save(rows))
    assert triples(save(rows), text_a="Mine", text_b=3) == tickets


def test_two_label_columns_need_the_flag_or_a_known_task(save, tickets):
    rows = [("sentence_A", "sentence_B", "relatedness_score", "entailment_judgment")]
    rows += [(a, b, 1.5 + 3 * y, ["NEUTRAL", "ENTAILMENT"][y]) for a, b, y in tickets]
    with pytest.raises(InputError, match=r"'relatedness_score'.*'entailment_judgment'.*label="):
        read_pairs(save(rows))
    graded = read_pairs(save(rows), label="relatedness score")
    assert read_pairs(save(rows), like=graded.task).labels[:3].tolist() == [4.5, 4.5, 1.5]
    assert read_pairs(save(rows), task="classes").task.classes == ("ENTAILMENT", "NEUTRAL")


def test_topic_is_not_taken_for_a_missing_label(save, tickets):
    rows = [(a, b, ["billing", "login", "apps"][n % 3]) for n, (a, b, _) in enumerate(tickets)]
    with pytest.raises(InputError, match="no column that looks like a label"):
        read_pairs(save([("text_a", "text_b", "topic"), *rows]))


def test_repeated_name_and_unknown_column_are_refused(save, tickets):
    path = save([("text_a", "text_b", "label", "label"), *[(*row, 1) for row in tickets]])
    with pytest.raises(InputError, match="two columns named 'label'"):
        read_pairs(path)
    with pytest.raises(InputError, match=r"no column 'lable'.*'text_a'"):
        read_pairs(path, label="lable")


def answers(*names):
    rows = [(f"Q{n // 3}", f"Question no. {n // 3}?", f"Answer {n}", n % 3 == 0) for n in range(12)]
    return [dict(zip(names, row, strict=True)) for row in rows]


def test_questions_with_grouped_answers_are_ranked():
    pairs = read_pairs(answers("QuestionID", "Question", "Sentence", "Label"))
    assert pairs.task.kind == "ranking"
    assert pairs.groups == [f"Q{n // 3}" for n in range(12)]


def test_other_groups_rank_only_when_asked_to():
    rows = answers("qid", "question1", "question2", "is_duplicate")
    assert (read_pairs(rows).task.kind, read_pairs(rows).groups) == ("binary", None)
    assert read_pairs(rows, group="qid").task.kind == "ranking"
    without_ids = [list(row.values())[1:] for row in rows]
    assert read_pairs(without_ids, task="ranking").groups == [row[0] for row in without_ids]


def labelled(tickets, **columns):
    """The tickets as objects, with columns made from each row's number and label."""
    return [
        {"text_a": a, "text_b": b, **{name: make(n, y) for name, make in columns.items()}}
        for n, (a, b, y) in enumerate(tickets)
    ]


def test_nested_label_is_chosen_by_its_path_and_is_never_a_class(triples, tickets):
    rows = labelled(tickets, label=lambda n, y: {"grade": 4 * y + 0.5, "votes": [{"same": y}]})
    with pytest.raises(InputError, match=r"label= from 'label\.grade'.*'label\.votes\.0\.same'"):
        read_pairs(rows, task="classes")
    assert triples(rows, label="label.votes.0.same") == tickets
    assert read_pairs(rows, label="label.grade").task.kind == "similarity"
    with pytest.raises(InputError, match=r"no column 'label\.grad'.*'label\.grade'"):
        read_pairs(rows, label="label.grad")


@pytest.mark.parametrize("cells", [('["no"]', '["yes"]'), ("{'same': 0}", "{'same': 1}")])
def test_object_or_list_spelled_out_in_a_cell_is_no_class_either(tickets, cells):
    with pytest.raises(InputError, match=r"row 1: .* is an object or a list"):
        read_pairs(labelled(tickets, label=lambda n, y: cells[y]), task="classes")


@pytest.mark.parametrize("timer", ["lead_time", "WorkTimeInSeconds", "Duration"])
def test_what_an_annotation_tool_records_is_not_the_label(triples, tickets, timer):
    columns = {timer: lambda n, y: 1.25 + n, "rater": lambda n, y: 3 + n % 2}
    rows = labelled(tickets, **columns, outcome=lambda n, y: ["keep", "merge"][y])
    assert triples(rows, positive="merge") == tickets


def test_fractions_under_an_unknown_name_do_not_silently_beat_two_words(tickets):
    outcome = {"outcome": lambda n, y: ["keep", "merge"][y]}
    with pytest.raises(InputError, match=r"could be the label: 'outcome'.*'spent'"):
        read_pairs(labelled(tickets, **outcome, spent=lambda n, y: 1.25 + n))
    graded = read_pairs(labelled(tickets, **outcome, mean_rating=lambda n, y: n / 4))
    assert graded.task.kind == "similarity"


def test_constant_label_gives_way_to_the_verdict(triples, tickets):
    rows = labelled(tickets, label=lambda n, y: "SAME", answer=lambda n, y: ["reject", "accept"][y])
    assert triples(rows) == tickets
    assert "Not the label, since it is the same in every row: 'label'." in read_pairs(rows).notes


def test_constant_label_beside_an_unknown_yes_no_column_is_asked_about(tickets):
    with pytest.raises(InputError, match=r"could be the label: 'label'.*'urgent'"):
        read_pairs(labelled(tickets, label=lambda n, y: 1, urgent=lambda n, y: y))


def test_constant_label_stays_where_no_other_fits_the_task(tickets):
    rows = labelled(tickets, label=lambda n, y: 1, score=lambda n, y: n / 13)
    assert read_pairs(rows, task="binary").labels.all()


def test_label_that_varies_only_beyond_the_sample_is_not_constant(tickets):
    rows = labelled(tickets * 200, label=lambda n, y: int(n == 25), answer=lambda n, y: y)
    assert read_pairs(rows).labels.sum() == 1


@pytest.mark.parametrize("names", [("qtext", "atext"), ("Query", "Passage")])
def test_question_that_repeats_over_its_answers_is_ranked_without_an_id(names):
    rows = answers("topic", *names, "label")
    pairs = read_pairs(rows)
    assert (pairs.task.kind, pairs.groups) == ("ranking", [row[names[0]] for row in rows])
    assert read_pairs(rows[::3] + rows[1:2]).task.kind == "binary"


def test_first_texts_that_repeat_under_other_names_get_a_note():
    pairs = read_pairs(answers("topic", "text_a", "text_b", "label"))
    assert pairs.task.kind == "binary"
    assert "give task='ranking'" in pairs.notes[-1]
