"""What the studies of `spans` share."""

from dataclasses import replace
from pathlib import Path
from typing import Any


def in_float(run: Any) -> Any:
    """An analyzer on the trained network. The run takes the threshold that is best on dev."""
    thresholds = replace(run.manifest.thresholds, mention=run.before_export().threshold)
    run.manifest = replace(run.manifest, thresholds=thresholds)
    return run.analyzer()


def float_and_int8(run: Any, folder: Path) -> dict[str, Any]:
    import aspectra

    return {"float": in_float(run), "int8": aspectra.load(folder)}
