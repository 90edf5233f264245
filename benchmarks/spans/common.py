"""What the studies of `spans` share."""

from dataclasses import replace
from typing import Any


def in_float(run: Any) -> Any:
    """An analyzer on the trained network. The run takes the threshold that is best on dev."""
    thresholds = replace(run.manifest.thresholds, mention=run.before_export().threshold)
    run.manifest = replace(run.manifest, thresholds=thresholds)
    return run.analyzer()
