"""Put a trained folder into the package as the bundled model, with one copy of its weights.

python benchmarks/bundle.py out/en-small-1
"""

import argparse
import shutil
from pathlib import Path

from aspectra.runtime.folder import BUNDLED, read_manifest
from aspectra.training.saving import replacing, write_manifest
from aspectra.training.weights import WEIGHTS, compact_weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    manifest = read_manifest(folder)
    BUNDLED.parent.mkdir(exist_ok=True)
    with replacing(BUNDLED) as new:
        shutil.copytree(folder, new, dirs_exist_ok=True)
        (new / WEIGHTS).write_bytes(compact_weights(folder))
        write_manifest(new, manifest)
    print(f"{BUNDLED}: {sum(path.stat().st_size for path in BUNDLED.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
