PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PYTEST := "$(BIN)/python" -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadgroup
INSTALLED := .venv/.installed
PACKAGES := common formats runtime pipeline pretrain finetune launch

# mypy and import-linter do not follow an editable install, so they work in a folder that holds
# the packages under their import names.
VIEW := .venv/view

.PHONY: install bench peers demo results test test-slow test-cluster lint types imports

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet -r requirements.txt -e .
	mkdir -p $(VIEW)/entitype
	for package in $(PACKAGES); do ln -sfn ../../../$$package $(VIEW)/entitype/$$package; done
	touch $@

demo: install
	"$(BIN)/entitype" demo --out runs/demo

test: lint types imports
	$(PYTEST) -m "not slow and not cluster"

test-slow: install
	$(PYTEST) -m slow

# Needs root, and the Debian packages that .ci/run installs.
test-cluster: install
	"$(BIN)/python" -m pytest -m cluster tests/cluster

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .

types: install
	cd $(VIEW) && "$(BIN)/mypy" --config-file ../../pyproject.toml $(PACKAGES:%=-p entitype.%)

imports: install
	cd $(VIEW) && PYTHONPATH=. "$(BIN)/lint-imports" ../../pyproject.toml

# Hours of CPU in all. docs/results.md says what it needs.
results: install
	PATH="$(BIN):$$PATH" experiments/reproduce.sh

bench: install peers
	"$(BIN)/python" -m benchmarks

peers: .venv/peers/.installed

.venv/peers/.installed: benchmarks/peers.txt | $(INSTALLED)
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet -r benchmarks/peers.txt
	touch $@
