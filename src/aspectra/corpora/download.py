"""Getting a pinned file: from a mirror folder, the cache or GitHub, and always with its hash checked."""

import hashlib
import os
import urllib.parse
from pathlib import Path

from aspectra.corpora.registry import PinnedFile
from aspectra.errors import InputError

ORIGIN = "https://raw.githubusercontent.com"
_MIRROR = "ASPECTRA_DATA_MIRROR"


def local_copy(file: PinnedFile) -> Path:
    """The path of a verified copy of `file`, downloaded first if need be."""
    if mirror := os.environ.get(_MIRROR):
        return _mirrored(file, Path(mirror).expanduser())
    url = _url(file)
    path = cache_folder() / "data" / file.repo / file.commit / file.path
    fix = f"Try again, or save it as FOLDER/{file.repo}/{file.path} and set {_MIRROR}=FOLDER."
    import pooch  # It takes long to import.

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, file.sha256, path.name, path.parent))
    except OSError as error:
        raise InputError(f"Could not download {url} ({error}). {fix}") from error
    except ValueError as error:
        raise InputError(
            f"The download of {url} is not the pinned file: its SHA-256 differs. {fix}"
        ) from error


def cache_folder() -> Path:
    if chosen := os.environ.get("ASPECTRA_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aspectra"


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _url(file: PinnedFile) -> str:
    return f"{ORIGIN}/{file.repo}/{file.commit}/{urllib.parse.quote(file.path)}"


def _mirrored(file: PinnedFile, mirror: Path) -> Path:
    path = mirror / file.repo / file.path
    fix = f"Put a copy of {_url(file)} there, or unset {_MIRROR} to download it."
    if not path.is_file():
        raise InputError(f"{_MIRROR} is set, but {path} does not exist. {fix}")
    if _digest(path) != file.sha256:
        raise InputError(f"{path} is not the pinned file: its SHA-256 differs. {fix}")
    return path
