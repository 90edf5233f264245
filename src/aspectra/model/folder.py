"""Finding a model folder and checking that it is whole."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
from tokenizers import Tokenizer

from aspectra.errors import ModelError, require_extra
from aspectra.model.manifest import FORMAT, GRAPHS, Manifest
from aspectra.model.method import METHODS, find_method
from aspectra.text.language import bare_code
from aspectra.types import SENTIMENTS

BUNDLED = Path(__file__).parent.parent / "models" / "multi-small-3"
MANIFEST, TOKENIZER = "model.json", "tokenizer.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@\w[\w./-]*)?")


def find(model: str | os.PathLike[str] | None) -> Path:
    """The folder of the bundled model, of a path, or of "owner/name" on the Hugging Face Hub."""
    if model is None or model == "default":
        return BUNDLED
    with suppress(TypeError, RuntimeError):  # No path at all, or one in the home of an unknown user.
        path = Path(model).expanduser()
        if path.is_dir():
            return path
        if path.exists():
            raise ModelError(f"The model '{model}' is a file. Give the folder that holds {MANIFEST}.")
    if model == BUNDLED.name:
        return BUNDLED
    if isinstance(model, str) and _HUB_NAME.fullmatch(model):
        return _download(model)
    raise ModelError(
        f"There is no model '{model}'. Give a model folder, 'default' for the bundled model, "
        "or 'owner/name' on the Hugging Face Hub."
    )


def hub_name(name: str) -> tuple[str, str]:
    """The repository and the revision of "owner/name" or "owner/name@revision"."""
    repository, _, revision = name.partition("@")
    return repository, revision or "main"


def _download(name: str) -> Path:
    require_extra(
        "hub", f"There is no folder '{name}', and fetching it from the Hugging Face Hub", "huggingface_hub"
    )
    import huggingface_hub

    repository, revision = hub_name(name)
    try:
        # The manifest first, to fail before fetching the weights of a stranger.
        huggingface_hub.hf_hub_download(repository, MANIFEST, revision=revision)
        wanted = ["*.json", "*.onnx", "*.safetensors"]
        return Path(huggingface_hub.snapshot_download(repository, revision=revision, allow_patterns=wanted))
    except Exception as error:  # The client's errors for a missing model and for no network share no base.
        raise ModelError(
            f"There is no folder '{name}', and no Aspectra model of that name could be fetched from the "
            f"Hugging Face Hub ({type(error).__name__}). Check the name, your connection and your access."
        ) from error


def sha256(path: Path) -> str:
    if path.suffix == ".json":  # Git on Windows changes line ends.
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(folder: Path, cause: object) -> ModelError:
    return ModelError(
        f"The model in '{folder}' is damaged: {str(cause).rstrip('.')}. Copy or install it again."
    )


def runtime_files(manifest: Manifest) -> tuple[str, ...]:
    return (TOKENIZER, *manifest.graph_files)


def read_tokenizer(folder: Path) -> Tokenizer:
    try:
        return Tokenizer.from_str((folder / TOKENIZER).read_text(encoding="utf-8"))
    except Exception as error:  # The library raises plain Exception.
        raise damaged(folder, f"{TOKENIZER} cannot be read ({error})") from error


def read_manifest(folder: Path, also: tuple[str, ...] = ()) -> Manifest:
    """The folder's manifest, once the files that it runs on, and `also` these, have matched their hashes."""
    if not (folder / MANIFEST).is_file():
        raise ModelError(
            f"'{folder}' is not an Aspectra model: it has no {MANIFEST}. 'aspectra train' makes one."
        )
    try:
        data = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        for key, newest in (("format", FORMAT), ("graphs", GRAPHS)):
            if data[key] > newest:
                raise ModelError(
                    f"The model in '{folder}' is too new: its {key} version is {data[key]}, "
                    f"and this Aspectra reads up to {newest}. Upgrade Aspectra."
                )
        if data["method"] not in METHODS:
            raise ModelError(
                f"The model in '{folder}' uses the unknown method '{data['method']}'. Upgrade Aspectra."
            )
        own = msgspec.convert(data, find_method(data["method"]).settings)
        manifest = msgspec.convert(data, Manifest)
        manifest = replace(manifest, own=own, languages=tuple(map(bare_code, manifest.languages)))
    except (msgspec.ValidationError, ValueError, KeyError, TypeError, OSError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise damaged(folder, f"{MANIFEST} cannot be read ({cause})") from error
    if manifest.sentiments != SENTIMENTS or not manifest.languages or manifest.max_tokens < 8:
        raise damaged(folder, f"{MANIFEST} has impossible sentiments, languages or max_tokens")
    for name in (*runtime_files(manifest), *also):
        if not (folder / name).is_file():
            raise damaged(folder, f"{name} is missing")
        if sha256(folder / name) != manifest.files.get(name):
            raise damaged(folder, f"{name} does not match its hash in {MANIFEST}")
    return manifest
