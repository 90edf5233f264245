"""Ideas that were tried once on dev. The code of those that lost is not kept, so this has no `main`."""

from markdown_tables import table
from record import load


def results() -> str:
    rows = []
    for found in load("spans/ideas")["ideas"]:
        changes = (
            None if found[key] is None else f"{found[key]:+.1f}" for key in ("f1", "average_precision")
        )
        rows.append((found["idea"], "yes" if found["kept"] else "no", found["runs"], *changes))
    return table(("idea", "kept", "models", "change in dev F1", "in average precision"), rows)
