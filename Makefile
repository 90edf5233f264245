PYTHON ?= python3

.PHONY: demo test

# The base install only, as a user would have it.
demo:
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --constraint constraints.txt .
	mkdir -p out
	.venv-demo/bin/aspectra analyze examples/reviews.csv --text-column text -o out/reviews.jsonl --report out/report.html
	.venv-demo/bin/aspectra analyze --text "The food was excellent but the service was terrible."

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/pytest

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
