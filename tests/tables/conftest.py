import csv
import io

import pytest

from pwim_keras.data.reader import read_pairs

TICKETS = [
    ("How do I reset my password?", "I forgot my password, what now?", 1),
    ("Café closes at 9; is that right?", "When does the café close?", 1),
    ("The 5\" disk won't mount", "Refund for order 007, please", 0),
    ("NA", "null", 0),
    ('"Sync" fails on Windows', "Sync is broken on my PC – again", 1),
    ("Can I pay in €?", "Where is my invoice?", 0),
    ("The app crashes on start", "Crash at launch since updating", 1),
    ("Change my e-mail address", "How to delete my account", 0),
    ("The printer is offline", "My printer shows as offline", 1),
    ("007", "1234567890123456789", 0),
    ("The code never arrives", "No SMS code was received", 1),
    ("Export to PDF is slow", "Dark mode, when?", 0),
]


@pytest.fixture
def tickets():
    return list(TICKETS)


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or rows to a file, and return its path."""

    def save(content, name="pairs.csv", encoding="utf-8", **dialect):
        if isinstance(content, list):
            text = io.StringIO()
            csv.writer(text, **dialect).writerows(content)
            content = text.getvalue()
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def triples():
    """Read a source to a list of (text_a, text_b, label)."""

    def triples(source, **options):
        pairs = read_pairs(source, **options)
        return list(zip(pairs.text_a, pairs.text_b, pairs.labels.tolist(), strict=True))

    return triples
