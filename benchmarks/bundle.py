"""Put a trained folder into the package as the bundled model, with one copy of its weights.

    python benchmarks/bundle.py out/en-small-1

Its card gets the pass rate on `cases.py`.
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

import cases

import aspectra
from aspectra.model.folder import BUNDLED, read_manifest
from aspectra.train.saving import replacing, write_manifest
from aspectra.train.weights import WEIGHTS, compact_weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    manifest = read_manifest(folder)
    outcomes = dict(cases.outcomes(aspectra.load(folder)))
    measured = {"made-up cases passed": f"{sum(outcomes.values())} of {len(outcomes)}"}
    measured |= {f"case: {name}": "passes" if passes else "fails" for name, passes in outcomes.items()}
    BUNDLED.parent.mkdir(exist_ok=True)
    with replacing(BUNDLED) as new:
        shutil.copytree(folder, new, dirs_exist_ok=True)
        (new / WEIGHTS).write_bytes(compact_weights(folder))
        write_manifest(new, replace(manifest, training={**manifest.training, "measured": measured}))
    print(f"{BUNDLED}: {sum(path.stat().st_size for path in BUNDLED.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
