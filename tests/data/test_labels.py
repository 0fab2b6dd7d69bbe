import pytest

from pwim_keras.data.reader import read_pairs
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError


def read(labels, name="label", **options):
    texts = [f"text number {row}" for row in range(len(labels))]
    return read_pairs({"text_a": texts, "text_b": texts, name: labels}, **options)


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "0"],
        ["1.0", "0,0"],
        ["+1", "−1"],
        ["１", " 0 "],
        [True, False],
        ["TRUE", "false"],
        ["Yes", "NO"],
        ["WAHR", "FALSCH"],
        ["Duplicate", "not_duplicate"],
        ["paraphrase", "Non-paraphrase"],
    ],
)
def test_yes_and_no_in_every_spelling(labels):
    pairs = read(labels)
    assert (pairs.task, pairs.labels.tolist()) == (Task("binary"), [1, 0])


@pytest.mark.parametrize(
    ("labels", "expected", "debatable"),
    [
        ([f"({n},6)" for n in range(7)], [0, 0, 0, 1, 1, 1], "row 4"),
        ([f"({n}, {5 - n})" for n in range(6)], [0, 0, 1, 1, 1], "row 3"),
    ],
)
def test_votes_decide_and_split_votes_are_reported(labels, expected, debatable):
    pairs = read(labels)
    assert pairs.labels.tolist() == expected
    assert f"Left out 1 debatable row: {debatable}." in pairs.notes


def test_grades_are_cut_only_in_the_layout_of_pit(save):
    tags = "It/O/PRP/B-NP/O rains/O/VBZ/B-VP/O"
    rows = [
        (7, "Rain", f"It rains on day {n}", f"Day {n} is so wet", 5 - n, tags, tags)
        for n in range(6)
    ]
    assert read_pairs(save(rows, delimiter="\t")).labels.tolist() == [1, 1, 0, 0, 0]
    assert read_pairs(save([row[2:5] for row in rows])).task == Task("similarity", low=0, high=5)


def test_unlabelled_rows_are_reported_by_number():
    pairs = read(["entailment", "-", "Neutral", "", "contradiction", "neutral", "neutral", None])
    assert pairs.task == Task("classes", ("contradiction", "entailment", "neutral"))
    assert pairs.labels.tolist() == [1, 2, 0, 2, 2]
    assert "Left out 3 unlabelled rows: rows 2, 4, 8." in pairs.notes


@pytest.mark.parametrize(
    ("labels", "name", "task"),
    [
        (["1,2", "4,75", "3"], "label", Task("similarity", low=1, high=5)),
        ([0.1, 0.9], "label", Task("similarity", low=0, high=1)),
        ([3, 55, 97, 40], "label", Task("similarity", low=0, high=100)),
        (["85%", "5 %", "40%", "100%"], "label", Task("similarity", low=0, high=100)),
        ([0, 1, 2], "score", Task("similarity", low=0, high=2)),
        ([0, 1, 4], "labels.score", Task("similarity", low=0, high=4)),
        ([2, "0", 1.0], "label", Task("classes", ("0", "1", "2"))),
        (
            ["entailment", "not_entailment"],
            "label",
            Task("classes", ("entailment", "not_entailment")),
        ),
    ],
)
def test_task_follows_from_the_labels(labels, name, task):
    assert read(labels, name).task == task


@pytest.mark.parametrize("labels", [["merge", "keep", "Merge"], [2, 1, 2], [0, 1, 0]])
def test_positive_names_the_label_that_means_yes(labels):
    pairs = read(labels, positive=labels[0])
    assert pairs.labels.tolist() == [1, 0, 1]
    assert read(labels[1:], like=pairs.task).labels.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["merge", "keep"], "which of the labels 'keep', 'merge' means yes.*positive="),
        ([1, 2], "positive="),
        ([0, 1] * 10 + [11], "row 21: the label '11'"),
        (["yes", "no", "maybe"], r"row 3: the label 'maybe'.*skip_labels=\['maybe'\]"),
        ([1.5, 2.5, "high"], "row 3: the label 'high' is no number"),
        ([0, 1, -1], r"skip_labels=\['-1'\]"),
        ([0, 1, 2, -1], r"skip_labels=\['-1'\]"),
        (["red", "green"] * 40 + ["gren"], "row 81: the label 'gren' occurs only once"),
        (["(1,6)", "(2,6)", "(7,6)"], "row 3"),
        (["", None], "no row has a label"),
        ([f"word{n}" for n in range(20)], "too many for classes"),
    ],
)
def test_doubtful_labels_are_refused_with_the_cure(labels, cause):
    with pytest.raises(InputError, match=cause):
        read(labels)


def test_skipped_labels_are_left_out_and_reported():
    pairs = read([0, -1, 1, "Unsure"], skip_labels=["-1", "unsure"])
    assert pairs.labels.tolist() == [0, 1]
    assert "Left out 2 skipped rows: rows 2, 4." in pairs.notes


def test_later_files_are_read_in_the_terms_of_the_first():
    classes, scale = Task("classes", ("c", "b", "a")), Task("similarity", low=0, high=5)
    assert read(["A", "c"], like=classes).labels.tolist() == [2, 0]
    assert read([2, 3], like=scale).task == scale
    named = Task("binary", ("keep", "merge"))
    assert read(["join", "split"], like=named, positive="join").labels.tolist() == [1, 0]
    with pytest.raises(InputError, match="Drop task="):
        read([2, 3], like=scale, task="classes")


@pytest.mark.parametrize(
    ("labels", "like"),
    [
        (["a", "d"], Task("classes", ("a", "b", "c"))),
        ([2, 50], Task("similarity", low=0, high=5)),
        ([0, 1] * 10, Task("similarity", low=0, high=5)),
        ([1, 3.5], Task("binary")),
        (["keep", "drop"], Task("binary", ("keep", "merge"))),
    ],
)
def test_labels_that_do_not_fit_the_training_task_are_refused(labels, like):
    with pytest.raises(InputError, match="unlike the training labels"):
        read(labels, like=like)
