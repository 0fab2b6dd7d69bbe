"""Public corpora by name: found in a data folder, or downloaded into it."""

import hashlib
import logging
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import Any

from pwim_keras import atomic
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.reader import read_pairs
from pwim_keras.data.tagged import reshape
from pwim_keras.errors import InputError, PwimError
from pwim_keras.wording import option

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Corpus:
    train: Pairs
    dev: Pairs | None
    test: Pairs


@dataclass(frozen=True, kw_only=True)
class CorpusSource:
    """Where a corpus is published, and how it is laid out.

    Attributes:
        folder: Its folder within a data folder.
        url: The address that the files' paths are added to.
        checksums: The SHA-256 of each file, by its path within `folder`.
        train, dev, test, left, right, matches, examples: A file or an `a.toks` folder within
            `folder`, for the argument of `pwim_keras.train` with that name.
        tagged: It is published as lines of tagged records, from which its files are made.
        remote_paths: The files that have another path under `url`.
        label: The label's column, where there are several.
    """

    credit: str
    terms: str
    folder: str
    url: str
    checksums: Mapping[str, str] = field(repr=False)
    train: str | None = None
    dev: str | None = None
    test: str | None = None
    left: str | None = None
    right: str | None = None
    matches: str | None = None
    examples: str | None = None
    tagged: bool = False
    remote_paths: Mapping[str, str] = field(default_factory=dict)
    label: str | None = None


_SUMS = tomllib.loads(resources.files(__package__).joinpath("checksums.toml").read_text("utf-8"))
_GITHUB = "https://raw.githubusercontent.com"
_CASTORINI = f"{_GITHUB}/castorini/data/056cbbcbf997cc0b35032430110c5e5e5525700a"
_SEE_AUTHORS = "Check the authors' terms before any use beyond research."
_SICK = CorpusSource(
    credit="SICK, by Marelli et al. (2014)",
    terms=_SEE_AUTHORS,
    folder="sick",
    url=f"{_CASTORINI}/sick",
    checksums=_SUMS["sick"],
    train="SICK_train.txt",
    dev="SICK_trial.txt",
    test="SICK_test_annotated.txt",
)
_DITTO = f"{_GITHUB}/megagonlabs/ditto/52985564a93fb11308439516d3e17a033d43ec8f/data/er_magellan"
_PRODUCTS = "by Köpcke, Thor and Rahm (2010)"
_AMAZON_GOOGLE = CorpusSource(
    credit=f"Amazon-Google, {_PRODUCTS}, as split by Mudgal et al. (2018)",
    terms=_SEE_AUTHORS,
    folder="amazon-google",
    url=f"{_DITTO}/Structured/Amazon-Google",
    checksums=_SUMS["amazon-google"],
    train="train.csv",
    dev="valid.csv",
    test="test.csv",
    left="tableA.csv",
    right="tableB.csv",
    tagged=True,
)

CORPORA = {
    "twitter-url": CorpusSource(
        credit="The Twitter URL corpus, by Lan, Qiu, He and Xu (2017)",
        terms="CC BY-NC-SA 3.0, for non-commercial use only.",
        folder="twitter-url",
        url=f"{_CASTORINI}/twitterPPDB",
        checksums=_SUMS["twitter-url"],
        train="train",
        test="test",
    ),
    "pit-2015": CorpusSource(
        credit="PIT-2015, by Xu, Callison-Burch and Dolan (2015)",
        terms=_SEE_AUTHORS,
        folder="pit-2015",
        url=f"{_GITHUB}/lanwuwei/lanwuwei.github.io/"
        "c3c4c2bf97bc57e110370188c1be18a2d8168795/spm_data",
        checksums=_SUMS["pit-2015"],
        train="PIT_train.txt",
        dev="PIT_dev.txt",
        test="PIT_test.txt",
    ),
    "msrp": CorpusSource(
        credit="The Microsoft Research Paraphrase Corpus, by Dolan and Brockett (2005)",
        terms="Microsoft Research's licence, for non-commercial use only.",
        folder="msrp",
        url=f"{_GITHUB}/lanwuwei/Subword-PWIM/6e9ef11fa404c4ea6e350f8e75f7d1055869d8d9/data/msrp",
        checksums=_SUMS["msrp"],
        train="msr_paraphrase_train.txt",
        test="msr_paraphrase_test.txt",
        remote_paths={
            "msr_paraphrase_train.txt": "train/msr_paraphrase_train.txt",
            "msr_paraphrase_test.txt": "test/msr_paraphrase_test.txt",
        },
    ),
    "sick-relatedness": replace(_SICK, label="relatedness_score"),
    "sick-entailment": replace(_SICK, label="entailment_judgment"),
    "wikiqa": CorpusSource(
        credit="WikiQA, by Yang, Yih and Meek (2015)",
        terms=_SEE_AUTHORS,
        folder="wikiqa",
        url=f"{_CASTORINI}/WikiQA",
        checksums=_SUMS["wikiqa"],
        train="train",
        dev="dev",
        test="test",
    ),
    "amazon-google": _AMAZON_GOOGLE,
    "abt-buy": replace(
        _AMAZON_GOOGLE,
        credit=f"Abt-Buy, {_PRODUCTS}, as split by Mudgal et al. (2018)",
        folder="abt-buy",
        url=f"{_DITTO}/Textual/Abt-Buy",
        checksums=_SUMS["abt-buy"],
    ),
    "abt-buy-whole": CorpusSource(
        credit=f"Abt-Buy, {_PRODUCTS}",
        terms=_SEE_AUTHORS,
        folder="abt-buy/whole",
        url=f"{_GITHUB}/AI-team-UoA/pyJedAI/619b00eb18fd536ad51af8b6757d0a1c7955334b/data/ccer/D2",
        checksums=_SUMS["abt-buy-whole"],
        left="abt.csv",
        right="buy.csv",
        matches="gt.csv",
    ),
    "banking77": CorpusSource(
        credit="BANKING77, by Casanueva et al. (2020)",
        terms="CC BY 4.0.",
        folder="banking77",
        url=f"{_GITHUB}/PolyAI-LDN/task-specific-datasets/"
        "57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data",
        checksums=_SUMS["banking77"],
        examples="train.csv",
        test="test.csv",
    ),
}


def corpus_files(
    name: str, data_dir: str | Path | None, report: Callable[[str], None]
) -> dict[str, Any]:
    """A named corpus as arguments of `pwim_keras.train`, first downloading what `data_dir` lacks.

    Args:
        data_dir: Holds a folder for each corpus. None means the user's cache folder.
        report: Takes lines to show the user: the terms, and each download.
    """
    import pooch

    if name not in CORPORA:
        raise InputError(f"Unknown corpus {name!r}. Choose from {', '.join(CORPORA)}.")
    source = CORPORA[name]
    folder = Path(pooch.os_cache("pwim-keras") if data_dir is None else data_dir) / source.folder
    report(f"{source.credit}. Terms: {source.terms}")
    if source.tagged and not all((folder / file).is_file() for file in source.checksums):
        _make_from_tagged(source, folder, report)
    for file, checksum in source.checksums.items():
        path = folder / file
        if not path.is_file():
            _download(f"{source.url}/{source.remote_paths.get(file, file)}", checksum, path, report)
        elif pooch.file_hash(str(path)) != checksum:
            raise InputError(
                f"{path} differs from the published file. Delete it to download it again, or give "
                f"your own files with {option('train')} and {option('test')}."
            )
    roles = ("train", "dev", "test", "left", "right", "matches", "examples")
    files = {role: folder / part for role in roles if (part := getattr(source, role))}
    return files | ({"label": source.label} if source.label else {})


def load_corpus(name: str, data_dir: str | Path | None, report: Callable[[str], None]) -> Corpus:
    """The same, read, for a corpus of labelled pairs."""
    files = corpus_files(name, data_dir, report)
    own = {key: files.get(key) for key in ("label", "left", "right")}
    train = read_pairs(files["train"], **own)
    dev = read_pairs(files["dev"], like=train.task, **own) if "dev" in files else None
    return Corpus(train, dev, read_pairs(files["test"], like=train.task, **own))


def _make_from_tagged(source: CorpusSource, folder: Path, report: Callable[[str], None]) -> None:
    """The checksums are those of the files that are made, so they vouch for the download too."""
    texts = {}
    for split in ("train", "valid", "test"):
        path = folder / f"{split}.txt"
        if not path.is_file():
            _download(f"{source.url}/{path.name}", None, path, report)
        texts[split] = path.read_text("utf-8", "replace")
    for file, text in reshape(texts).items():
        if hashlib.sha256(text.encode()).hexdigest() != source.checksums[file]:
            raise PwimError(
                f"the .txt files in {folder} are not the published ones. Delete them, and try "
                "again."
            )
        with atomic.replacing(folder / file) as partial:
            partial.write_bytes(text.encode())


def _download(url: str, checksum: str | None, path: Path, report: Callable[[str], None]) -> None:
    import pooch

    report(f"Downloading {url} to {path}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {path.parent}: {error.strerror}. Choose another {option('data_dir')}."
        ) from None
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        pooch.retrieve(
            url, checksum and f"sha256:{checksum}", path.name, path.parent, downloader=downloader
        )
    except OSError as error:  # which the errors of `requests` are, too
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"status {status}" if status else error.strerror or type(error).__name__
        raise PwimError(
            f"Could not download {url} ({cause}). Check the connection, or save that file as "
            f"{path} yourself."
        ) from None
    except ValueError:
        raise PwimError(
            f"{url} does not have the expected checksum, so it was not kept. Try again later."
        ) from None
