"""Public corpora by name: found in a data folder, or downloaded into it."""

import logging
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path

from pwim_keras.data.pairs import Pairs
from pwim_keras.data.reader import read_pairs
from pwim_keras.data.task import Task
from pwim_keras.errors import InputError, PwimError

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
        train, dev, test: A file or an `a.toks` folder within `folder`.
        remote_paths: The files that have another path under `url`.
        label: The label's column, where there are several.
    """

    credit: str
    terms: str
    folder: str
    url: str
    checksums: Mapping[str, str] = field(repr=False)
    train: str
    dev: str | None = None
    test: str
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
        url=f"{_GITHUB}/lanwuwei/lanwuwei.github.io/c3c4c2bf97bc57e110370188c1be18a2d8168795/spm_data",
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
}


def load_corpus(name: str, data_dir: str | Path | None, report: Callable[[str], None]) -> Corpus:
    """Read a named corpus, first downloading the files that `data_dir` lacks.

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
    for file, checksum in source.checksums.items():
        path = folder / file
        if not path.is_file():
            url = f"{source.url}/{source.remote_paths.get(file, file)}"
            report(f"Downloading {url} to {path}")
            _download(url, checksum, path)
        elif pooch.file_hash(str(path)) != checksum:
            raise InputError(
                f"{path} differs from the published file. Delete it to download it again, or give "
                "your own files with --train and --test."
            )

    def read(part: str, like: Task | None = None) -> Pairs:
        return read_pairs(folder / part, like=like, label=source.label)

    train = read(source.train)
    dev = read(source.dev, train.task) if source.dev else None
    return Corpus(train, dev, read(source.test, train.task))


def _download(url: str, checksum: str, path: Path) -> None:
    import pooch

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {path.parent}: {error.strerror}. Choose another --data-dir."
        ) from None
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        pooch.retrieve(url, f"sha256:{checksum}", path.name, path.parent, downloader=downloader)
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
