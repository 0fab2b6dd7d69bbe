import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from pwim_keras.data.corpora import CORPORA, CorpusSource, corpus_files
from pwim_keras.data.reader import read_pairs
from pwim_keras.errors import InputError, PwimError

FILES = {
    "train.txt": b"It broke again\tIt is broken\t1\nIt broke again\tHello all\t0\n",
    "test/a.toks": b"it is down\n",
    "test/b.toks": b"the site is down\n",
    "test/sim.txt": b"1\n",
}


@pytest.fixture
def served(monkeypatch):
    """A corpus named "toy" on a loopback server; yields the files, which a test may change."""
    files = dict(FILES)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = files.get(self.path.removeprefix("/"))
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        source = CorpusSource(
            credit="Toy pairs",
            terms="For tests only.",
            folder="toy",
            url=f"http://127.0.0.1:{server.server_port}",
            checksums={name: hashlib.sha256(body).hexdigest() for name, body in FILES.items()},
            train="train.txt",
            test="test",
        )
        monkeypatch.setitem(CORPORA, "toy", source)
        yield files
        server.shutdown()


def test_corpus_is_downloaded_once_and_its_terms_come_first(served, tmp_path):
    lines = []
    files = corpus_files("toy", tmp_path, lines.append)
    assert (read_pairs(files["train"]).labels.tolist(), [*files]) == ([1, 0], ["train", "test"])
    assert read_pairs(files["test"]).text_b == ["the site is down"]
    assert lines[0] == "Toy pairs. Terms: For tests only."
    served.clear()
    assert len(read_pairs(corpus_files("toy", tmp_path, print)["train"])) == 2


@pytest.mark.parametrize(("body", "cause"), [(b"other", "checksum"), (None, "status 404")])
def test_bad_download_is_not_kept(served, tmp_path, body, cause):
    served["train.txt"] = body
    with pytest.raises(PwimError, match=cause):
        corpus_files("toy", tmp_path, print)
    assert list((tmp_path / "toy").iterdir()) == []


@pytest.mark.usefixtures("served")
def test_changed_file_is_refused_and_left_alone(save, tmp_path):
    path = save("my own edits", "toy/train.txt")
    with pytest.raises(InputError, match="differs from the published file"):
        corpus_files("toy", tmp_path, print)
    assert path.read_text() == "my own edits"


def test_unknown_name_lists_the_known(tmp_path):
    with pytest.raises(InputError, match="twitter-url, pit-2015, msrp"):
        corpus_files("mrpc", tmp_path, print)


@pytest.fixture
def data_dir():
    if not os.environ.get("PWIM_DATA_DIR"):
        pytest.skip("PWIM_DATA_DIR does not name a folder of the public corpora")
    return Path(os.environ["PWIM_DATA_DIR"])


@pytest.mark.parametrize(
    ("name", "kind", "sizes", "positives"),
    [
        ("twitter-url", "binary", [42_200, 9_324], [11_167, 1_820]),
        ("pit-2015", "binary", [11_530, 4_142, 838], [3_996, 1_470, 175]),
        ("msrp", "binary", [4_076, 1_725], None),
        ("sick-relatedness", "similarity", [4_500, 500, 4_927], None),
        ("sick-entailment", "classes", [4_500, 500, 4_927], None),
        ("wikiqa", "ranking", [8_672, 1_130, 2_351], None),
    ],
)
def test_public_corpora_have_their_published_sizes(data_dir, name, kind, sizes, positives):
    source = CORPORA[name]
    if not all((data_dir / source.folder / file).exists() for file in source.checksums):
        pytest.skip(f"{name} is not in PWIM_DATA_DIR, and tests download nothing")
    files = corpus_files(name, data_dir, print)
    label = files.pop("label", None)
    train = read_pairs(files.pop("train"), label=label)
    parts = [train, *(read_pairs(file, like=train.task, label=label) for file in files.values())]
    assert [(part.task.kind, len(part)) for part in parts] == [(kind, size) for size in sizes]
    if positives:
        assert [part.labels.sum() for part in parts] == positives


@pytest.mark.parametrize(
    ("file", "positive", "negative", "debatable"),
    [
        ("twitter-url/Twitter_URL_Corpus_testNew.larger.txt", 1_821, 7_513, 786),
        ("pit-2015/official/dev.data", 1_470, 2_672, 585),
        ("pit-2015/official/test.data", 175, 663, 134),
    ],
)
def test_native_vote_files_have_their_published_counts(
    data_dir, file, positive, negative, debatable
):
    if not (data_dir / file).exists():
        pytest.skip(f"{file} is not in PWIM_DATA_DIR")
    pairs = read_pairs(data_dir / file)
    assert (pairs.labels.sum(), len(pairs)) == (positive, positive + negative)
    assert pairs.notes[-1].startswith(f"Left out {debatable} debatable rows")
