"""Ranking views by the entropy of an untuned T5, with the results cached on disk."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

import torch

from aspectra.atomic import atomic_path
from aspectra.corpora.download import cache_folder
from aspectra.errors import InputError
from aspectra.methods.dot.decoder import ranker_inputs
from aspectra.methods.dot.t5 import Writer
from aspectra.methods.dot.templates import Templates
from aspectra.train.graphs import tensors
from aspectra.train.units import Unit


@torch.no_grad()
def entropies(
    writer: Writer, templates: Templates, start: int, units: Sequence[Unit], views: Sequence[str]
) -> list[float]:
    """Each view's mean entropy over `units`, when their first quads are teacher-forced in that view."""
    total = torch.zeros(len(views))
    for unit in units:
        spelled = [templates.spelled(unit.segment, view, unit.mentions[0]) for view in views]
        inputs = ranker_inputs([unit.segment], spelled, start)
        total += writer.eval().entropy(**tensors(inputs, writer))[0].cpu()
    return [float(entropy) / len(units) for entropy in total]


def cached(writer: Writer, inputs: object, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, as JSON, for this model and `inputs`. The cache may be lost or read-only."""
    digest = hashlib.sha256(repr(inputs).encode())
    for weight in writer.backbone.parameters():
        digest.update(weight.detach().flatten()[:256].cpu().numpy().tobytes())
    path = cache_folder() / "rankings" / f"{digest.hexdigest()}.json"
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path.read_text(encoding="utf-8"))
    result = compute()
    with contextlib.suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as temporary:
            temporary.write_text(json.dumps(result), encoding="utf-8")
    return result
