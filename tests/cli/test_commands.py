import csv
import json
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

from pwim_keras.cli.main import COMMANDS
from tests.tiny import start_pwim, wait_until


def test_help_and_mistakes_are_answered_without_tensorflow(tmp_path):
    calls = [[name, "--help"] for name in COMMANDS] + [["fit", "--dropout", "7"], ["fit", "--tran"]]
    program = f"""
import contextlib, sys
from pwim_keras.cli.main import main
for call in {calls}:
    with contextlib.suppress(SystemExit):
        assert main(call) == 2
sys.exit("tensorflow" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert b"Traceback" not in done.stderr


def test_score_returns_the_users_own_rows_with_two_more_columns(
    pwim, run_folder, matcher, tmp_path
):
    rows = [["007", "cant log in", "login fails", "NA"], ["8", "", "long " * 99, "x"]]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "question1", "question2", "note"], *rows])
    done = pwim("score", run_folder, tmp_path / "in.csv")
    header, *written = csv.reader(done.out.splitlines())
    assert header == ["id", "question1", "question2", "note", "score", "label"]
    assert [row[:4] for row in written] == rows
    expected = matcher.predict([row[1] for row in rows], [row[2] for row in rows])
    assert_allclose([float(row[4]) for row in written], expected.score, atol=1e-6)
    assert [int(row[5]) for row in written] == expected.label.tolist()
    assert "1 pair" in done.err


def test_evaluate_prints_the_runs_own_figures_as_json(pwim, run_folder, matcher, files):
    figures = json.loads(pwim("evaluate", run_folder, files.test, "--json").out)
    assert figures == matcher.metrics["test"]["model"] | {"threshold": matcher.threshold}
    assert {"pairs", "max_f1", "f1", "precision", "recall", "accuracy", "average_precision"} < set(
        figures
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("score nowhere --pair a b", "no run at nowhere"),
        ("score . --pair a b", "not a run folder"),
        ("score nowhere", "either a FILE"),
        ("evaluate nowhere pairs.csv", "no run at"),
        ("export nowhere --to models", "no run at"),
        ("fit --train absent.csv", "absent.csv"),
        ("fit --test pairs.csv", "Add --train"),
        ("fit --resume", "--out"),
        ("fit --preset papre", "no preset"),
        ("fit --preset paper-word-pretrained-fixed", "--vectors"),
        ("fit --preset paper-cnn-unigram --epochs 0", "only the default model"),
        ("fit --epochs many", "epochs is 'many'"),
        ("fit --out .", "not a run"),
        ("fit --train pairs.csv", "one class"),
        ("fit --epochs 2 --epochs 3", "--epochs is given twice"),
        ("fit --lexical --no-lexical", "contradict"),
        ("fit --matches pairs.csv", "--matches needs --left"),
        ("fit --examples pairs.csv --train pairs.csv", "do not go together"),
        ("fit --import absent.py", "cannot import absent.py"),
        ("sample .", "exists already"),
    ],
)
def test_wrong_input_gets_one_message_and_writes_nothing(
    pwim, flags, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.csv").write_text("text_a,text_b,label\n" + "some text,other text,1\n" * 9)
    done = pwim(*flags.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["pairs.csv"]


@pytest.mark.slow
def test_sigterm_leaves_no_partial_output(run_folder, tmp_path_factory, tmp_path):
    pairs = tmp_path_factory.mktemp("input") / "pairs.csv"
    pairs.write_text("text_a,text_b\n" + "some text here,other text there\n" * 200_000)
    process = start_pwim("score", run_folder, pairs, "--out", tmp_path / "out.csv")
    wait_until(lambda: any(tmp_path.iterdir()), process)
    process.terminate()
    assert process.wait() == 1
    assert list(tmp_path.iterdir()) == []
