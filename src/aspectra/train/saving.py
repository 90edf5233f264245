"""Writing a model folder, so that a failed or killed run leaves the old one whole."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aspectra.errors import InputError
from aspectra.model.folder import MANIFEST, runtime_files, sha256
from aspectra.model.manifest import Manifest
from aspectra.train.card import card
from aspectra.train.weights import NETWORK, WEIGHTS

CARD = "README.md"


def check_destination(folder: Path) -> None:
    """Refuse, before any training, a place that cannot or must not become a model folder."""
    if folder.exists() and not (
        folder.is_dir() and ((folder / MANIFEST).is_file() or not any(folder.iterdir()))
    ):
        raise InputError(f"'{folder}' exists and is no model folder. Name a new or empty folder.")
    if Path.cwd().is_relative_to(folder):
        raise InputError(f"'{folder}' is replaced when training ends, so run from outside it.")
    if os.path.ismount(folder):
        raise InputError(f"'{folder}' is a mount point, which cannot be replaced. Name a folder inside it.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder.parent).close()


@contextlib.contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """A new folder that takes the place of `folder` if the block ends well. Other files there are kept."""
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        if folder.exists():
            shutil.copytree(folder, new)
        new.mkdir(exist_ok=True)
        yield new
        # Outside the scratch folder, so that no clean-up can remove the only copy.
        old = Path(f"{scratch}-previous")
        if folder.exists():
            folder.rename(old)
        new.rename(folder)
        shutil.rmtree(old, ignore_errors=True)


def copy_beside(folder: Path) -> Path:
    """A copy of `folder`, under a name that nothing else has."""
    copy = Path(tempfile.mkdtemp(prefix=f"{folder.name}-before-", dir=folder.parent))
    return shutil.copytree(folder, copy, dirs_exist_ok=True)


def write_manifest(folder: Path, manifest: Manifest) -> Manifest:
    """Hash the files of `folder`, and write its manifest and card. Graphs of an earlier model there go."""
    if (folder / MANIFEST).is_file():
        with contextlib.suppress(ValueError, KeyError, TypeError):
            earlier = set(json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"])
            for graph in folder.glob("*.onnx"):
                if graph.name in earlier - set(manifest.graph_files):
                    graph.unlink()
    manifest = replace(
        manifest, files={name: sha256(folder / name) for name in (*runtime_files(manifest), NETWORK, WEIGHTS)}
    )
    (folder / MANIFEST).write_text(json.dumps(manifest.to_dict(), indent=2) + "\n", encoding="utf-8")
    (folder / CARD).write_text(card(manifest), encoding="utf-8")
    return manifest
