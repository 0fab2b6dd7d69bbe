from pwim_keras.data.checks import training_warnings
from pwim_keras.data.reader import read_pairs


def many(count=600, start=0):
    return [(f"first text {n}", f"second text {n}", n % 2) for n in range(start, start + count)]


def test_sound_data_gets_no_warning():
    assert training_warnings(read_pairs(many()), {"test": read_pairs(many(10, 600))}) == []


def test_test_pairs_in_the_training_data_are_counted_in_either_order_and_case():
    test = read_pairs([*many(8, 599), ("SECOND text 3", "first  text 3", 1)])
    [warning] = training_warnings(read_pairs(many()), {"test": test})
    assert "2 of the 9 test pairs" in warning


def test_one_class_and_too_little_data_are_named():
    first, second = training_warnings(read_pairs(many(20)[::2]), {})
    assert "same label, 'no'" in first
    assert "Only 10 training pairs" in second


def test_swapped_pair_conflicts_only_where_order_is_no_matter():
    rows = [*many(), ("second text 0", "first text 0", 1)]
    [warning] = training_warnings(read_pairs(rows), {})
    assert "Conflicting labels on 1 repeated training pair" in warning
    assert training_warnings(read_pairs(rows, task="classes"), {}) == []


def test_stated_order_overrides_the_task():
    rows = [*many(), ("second text 0", "first text 0", 1)]
    swapped = {"test": read_pairs([(b, a, y) for a, b, y in many(4, 10)])}
    assert training_warnings(read_pairs(rows), swapped, True) == []
    conflicts, shared = training_warnings(read_pairs(rows, task="classes"), swapped, False)
    assert "Conflicting labels" in conflicts
    assert "4 of the 4 test pairs" in shared
