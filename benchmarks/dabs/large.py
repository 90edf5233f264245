"""Tables 2, 16 and 17 on roberta-large, whose layers hold over three times the weights of the paper's."""

from markdown_tables import table
from runs import Bench, Spec

from dabs.common import COLUMNS, SETS, USAGE, VARIANTS, cells, masking_table, usage_cells

# With DeBERTa-v3-base: accuracy / macro-F1, best on test.
PAPER = dict(zip(SETS, ("84.4 / 81.6", "89.8 / 84.9", "89.2 / 74.1", "94.9 / 84.4"), strict=True))
ROWS = [*((data, "DABS") for data in SETS), ("lap14", "span mean")]


def large(data: str, variant: str = "DABS") -> Spec:
    return Spec(f"roberta-large {data} {variant}", f"dabs/roberta-large/{data}", VARIANTS[variant])


def main(bench: Bench) -> None:
    from dabs.watched import watch_all

    watch_all(bench, (large(*row) for row in ROWS))


def _finished() -> dict[str, Spec]:
    return {f"`{data}`, {name}": large(data, name) for data, name in ROWS if large(data, name).finished()}


def results() -> str:
    paper = {f"`{data}`, DABS": figures for data, figures in PAPER.items()}
    rows = ((name, *cells(spec), paper.get(name)) for name, spec in _finished().items())
    return table(("roberta-large", *COLUMNS, "the paper's best on test"), rows)


def selector() -> str:
    rows = ((name, *usage_cells(spec)) for name, spec in _finished().items())
    return table(("roberta-large", *USAGE), (row for row in rows if row[1]))


def masked() -> str:
    return masking_table(_finished())
