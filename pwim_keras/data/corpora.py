"""Public corpora by name: found in a data folder, or downloaded into it."""

import hashlib
import logging
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pwim_keras import atomic
from pwim_keras.data.tagged import reshape
from pwim_keras.errors import InputError, PwimError
from pwim_keras.wording import option

_TIMEOUT_SECONDS = 30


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


_LISTED = tomllib.loads(Path(__file__).with_name("corpora.toml").read_text("utf-8"))
# An entry that is `like` another has whatever it does not give itself.
CORPORA = {
    name: CorpusSource(**_LISTED.get(own.pop("like", None), {}) | own)
    for name, own in _LISTED.items()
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
