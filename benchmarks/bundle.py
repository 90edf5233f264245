"""Put a trained folder into the package as the bundled model, with one copy of its weights.

    python benchmarks/bundle.py FOLDER

Score it first, with accuracy.py --model. Its card gets those scores, and the golden file its answers.
A model with a new name needs that name in `BUNDLED`, in src/aspectra/model/folder.py.
"""

import argparse
import json
import shutil
from dataclasses import replace
from pathlib import Path

from record import load

import aspectra
from aspectra.model.folder import BUNDLED, MANIFEST, read_manifest
from aspectra.train.saving import replacing, write_manifest
from aspectra.train.weights import WEIGHTS, compact_weights

GOLDEN = Path(__file__).parents[1] / "tests" / "model" / "golden.jsonl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    manifest, scores = read_manifest(folder), load("accuracy")
    if manifest.name != BUNDLED.name:
        raise SystemExit(f"Put '{manifest.name}' into BUNDLED first, in src/aspectra/model/folder.py.")
    if manifest.name != scores.get("model"):
        raise SystemExit(f"Score it first: python benchmarks/accuracy.py --model {folder}")
    outcomes, heard = scores["cases"], scores["missed"]
    measured = {"made-up cases passed": f"{sum(outcomes.values())} of {len(outcomes)}"}
    measured |= {f"case: {name}": "fails" for name, passes in outcomes.items() if not passes}
    measured["made-up complaints and requests heard"] = f"{sum(heard.values())} of {len(heard)}"
    for name, found in scores["overlap"].items():
        measured[f"{name}: overlap F1"] = found["f1"]
    for name, found in scores["given"].items():
        measured[f"{name}: accuracy on given aspects"] = found["accuracy"]
    BUNDLED.parent.mkdir(exist_ok=True)
    with replacing(BUNDLED) as new:
        shutil.copytree(folder, new, dirs_exist_ok=True)
        (new / WEIGHTS).write_bytes(compact_weights(folder))
        write_manifest(new, replace(manifest, training={**manifest.training, "measured": measured}))
    texts = [json.loads(line)["text"] for line in GOLDEN.read_text("utf-8").splitlines()]
    lines = (json.dumps(doc.to_dict(), ensure_ascii=False) + "\n" for doc in aspectra.load().pipe(texts))
    GOLDEN.write_text("".join(lines), "utf-8")
    print(f"{BUNDLED}: {sum(path.stat().st_size for path in BUNDLED.iterdir()) / 1e6:.1f} MB")
    for other in BUNDLED.parent.glob(f"*/{MANIFEST}"):
        if other.parent != BUNDLED:
            print(f"Delete {other.parent}, or the package will hold both.")


if __name__ == "__main__":
    main()
