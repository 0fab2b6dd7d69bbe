import pytest

from pwim_keras import InputError
from pwim_keras.retrieval import saved_index
from tests.tiny import LEFT, RIGHT, TEST, start_pwim, wait_until, write_rows


def answers(linker, candidates, ids):
    found = linker.rank_many(LEFT[:10], candidates, 3)
    return [(ids[each.position], round(each.score, 4)) for own in found for each in own]


def test_rows_that_were_added_replaced_and_removed_give_what_a_list_of_them_gives(linker, tmp_path):
    changed = RIGHT[0] | {"name": LEFT[0]["name"]}
    with linker.index(tmp_path / "i", RIGHT[:60]) as index, linker.index(tmp_path / "i") as other:
        assert answers(linker, other, other.ids)
        index.add([*RIGHT[60:], changed])
        index.remove([row["id"] for row in RIGHT[1:30]])
        rows = [*RIGHT[30:], changed]
        expected = answers(linker, rows, [row["id"] for row in rows])
        assert answers(linker, index, index.ids) == answers(linker, other, other.ids) == expected


def test_mistakes_change_nothing(linker, matcher, tmp_path):
    with linker.index(tmp_path / "i", RIGHT[:9]) as index:
        for mistake, message in (
            (lambda: index.remove([RIGHT[0]["id"], "absent"]), "no id 'absent'"),
            (lambda: index.add([RIGHT[20], RIGHT[20]]), "repeats the id"),
            (lambda: linker.index(tmp_path / "i", RIGHT), "exists already"),
            (lambda: matcher.index(tmp_path / "i"), "another model"),
            (lambda: matcher.rank("a", index), "another model"),
        ):
            with pytest.raises(InputError, match=message):
                mistake()
        assert index.ids == [row["id"] for row in RIGHT[:9]]


def test_a_newer_or_a_damaged_index_is_refused(matcher, tmp_path, monkeypatch):
    matcher.index(tmp_path / "i", TEST.text_a).close()
    monkeypatch.setattr(saved_index, "FORMAT", 0)
    with pytest.raises(InputError, match="Upgrade"):
        matcher.index(tmp_path / "i")
    (tmp_path / "i" / saved_index.FILE).write_bytes(b"not a database" * 99)
    with pytest.raises(InputError, match="damaged"):
        matcher.index(tmp_path / "i")


@pytest.mark.slow
def test_a_kill_while_adding_leaves_the_index_as_it_was(matcher, run_folder, tmp_path):
    file = tmp_path / "i" / saved_index.FILE
    matcher.index(file.parent, TEST.text_a).close()
    size = file.stat().st_size
    more = write_rows(
        tmp_path / "more.csv", [{"text": f"ticket {n} is new"} for n in range(100_000)]
    )
    process = start_pwim("index", run_folder, more, "--add", "--out", file.parent)
    try:
        wait_until(lambda: file.stat().st_size > size, process)  # the file itself is half changed
    finally:
        process.kill()
        process.communicate()
    with matcher.index(file.parent) as index:
        assert len(index) == len(TEST)
        assert matcher.rank(TEST.text_a[7], index, 1)[0].position == 7
