PYTHON ?= python3
UV_INSTALL = .venv-oldest/bin/uv pip install --quiet --python .venv-oldest

.PHONY: demo test test-oldest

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

# The lowest versions that pyproject.toml allows, without torch and Spark. They need Python 3.11 or 3.12.
test-oldest:
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install --quiet uv
	$(UV_INSTALL) --resolution lowest-direct --editable ".[parquet,serve]"
	$(UV_INSTALL) httpx hypothesis openpyxl "pandas==2.2.*" pytest
	.venv-oldest/bin/pytest --ignore tests/model/test_folder.py --ignore tests/model/test_devices.py -k "not openapi" \
		tests/model tests/text tests/inputs tests/results tests/server/test_service.py \
		tests/cli/test_analyze.py tests/cli/test_edits.py tests/cli/test_replacing.py tests/cli/test_resuming.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
