# "make run" and "make test" set up all that they need. The rest: "make help".

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/mayfly
PYTHON_DIR := $(CACHE)/tools/python
NODE_DIR := $(CACHE)/tools/node
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
APIDIFF_VERSION := v0.0.0-20261211212107-2c960c75c82f
APIDIFF := $(CACHE)/tools/apidiff-$(APIDIFF_VERSION)/apidiff
RELEASED := $(CACHE)/tools/released-$(shell cat compat/RELEASE)/mayfly
RELEASED_IMAGE := mayfly-python-released
PYODIDE_VERSION := 314.0.8
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

# The first build is quicker with a lazier collector and no debugger's tables, and the runtime's build goes first.
GO_BUILD := CGO_ENABLED=0 GOGC=400 nice go build -gcflags=all=-dwarf=false -ldflags=-w
# The race detector needs a C compiler.
RACE := $(if $(or $(CI),$(shell command -v "$$(go env CC)")),-race)
# In a test wazero does not know its version, so it would not use the code that the command
# has compiled. Compiling that again under the race detector takes minutes.
SHARE_CODE = -ldflags=-X=$(WAZERO)/internal/version.version=$(shell go list -m -f '{{.Version}}' $(WAZERO))
WAZERO := github.com/tetratelabs/wazero

.PHONY: run build data science test test-data test-science test-arm64 compat gvisor-up gvisor-down gvisor-if-possible lint conformance conformance-base conformance-data conformance-science soak soak-short fuzz bench dist help

run: build ## Describe a messy CSV export, and analyse a clean one in the sandbox
	bin/mayfly describe examples/export.csv
	@echo
	bin/mayfly run examples/sales.py --file examples/sales.csv

build: ## Build bin/mayfly, and the runtime that it needs
	@command -v go >/dev/null || { echo "mayfly needs Go 1.26 or later on the PATH" >&2; exit 1; }
	@$(GO_BUILD) -o bin/.prebuild ./internal/build/prebuild
	@$(MAKE) --no-print-directory --jobs 2 command runtime
	@bin/mayfly setup

# On a fresh machine each of these takes minutes, and the runtime leaves a core idle at times.
.PHONY: command runtime
command:
	$(GO_BUILD) -o bin/mayfly ./cmd/mayfly

runtime:
	@bin/.prebuild

data: build ## Build the data runtime, with which numpy and pandas run in wasm
	@bin/mayfly setup --data

science: build ## Build the science runtime, with which scipy, scikit-learn and statsmodels run in wasm too
	@bin/mayfly setup --science

gvisor-if-possible: build
	@if scripts/gvisor.sh possible; then $(MAKE) --no-print-directory -o build gvisor-up; \
	else echo "*** SKIPPED: all that needs the gvisor engine ***"; test -z "$(CI)"; fi

# The examples in the docs run with this Python.
export TESTED_PYTHON := $(PYTHON_DIR)

# The examples use these too. Without one, those that use it are skipped.
.PHONY: example-programs
example-programs:
	@scripts/need.sh curl curl || true
	@scripts/need.sh jq jq || true

test: gvisor-if-possible example-programs $(PYTHON_DIR)/docs/done ## Run the tests; as root on Linux, against a private Docker too
	@$(if $(RACE),,echo "SKIPPED: the race detector, since there is no C compiler")
	go test $(RACE) $(SHARE_CODE) -timeout 30m ./...
	scripts/clients.sh $(PYTHON_DIR)
	scripts/jupyter.sh $(PYTHON_DIR) clients
	scripts/typescript.sh $(NODE_DIR) test
	@$(MAKE) --no-print-directory -o build compat

.PHONY: test-docs
test-docs: gvisor-if-possible example-programs $(PYTHON_DIR)/docs/done ## Run only the examples in the docs, and check their links
	go test -timeout 30m ./docs/doctest

.PHONY: typescript-types
typescript-types: build ## Generate the TypeScript client's types from the OpenAPI document
	scripts/typescript.sh $(NODE_DIR) types

.PHONY: test-jupyterlab
test-jupyterlab: build $(PYTHON_DIR)/command ## Drive JupyterLab in Chromium, with mayfly as its gateway
	@scripts/need.sh chromium chromium
	scripts/jupyter.sh $(PYTHON_DIR) lab

test-data: data gvisor-if-possible $(PYTHON_DIR)/docs/done ## Run the tests that need the data runtime
	go test $(SHARE_CODE) -tags data -count=1 -timeout 30m -run '^TestData' . ./docs/doctest ./engines/wasm ./internal/wasm/meter
	TESTED_DATA=1 scripts/clients.sh $(PYTHON_DIR) -k with_the_data_runtime
	@$(MAKE) --no-print-directory compat-tests COMPAT_TAGS=compat,data COMPAT_FLAGS='-run ^TestData'

test-science: science gvisor-if-possible ## Run the tests that need the science runtime
	go test $(SHARE_CODE) -tags science -count=1 -timeout 30m -run '^TestScience' . ./docs/doctest ./engines/wasm

test-arm64: build ## Run the wasm engine's tests for arm64, under qemu-user on another processor; ONLY=PATTERN picks some
	scripts/arm64.sh $(SHARE_CODE) -count=1 -p 1 -timeout 60m -run '$(ONLY)' ./internal/wasm/meter ./wasi ./engines/wasm

compat: build $(APIDIFF) ## Check that the released Go API, settings, commands, routes and stores still work
	scripts/apidiff.sh $(APIDIFF)
	@$(MAKE) --no-print-directory compat-tests

.PHONY: compat-record
compat-record: $(APIDIFF) ## After a release, record what it does: BINARY=PATH is its command
	compat/record.sh $(APIDIFF) '$(BINARY)'

# COMPAT_FLAGS='-mayfly PATH' tests another binary.
.PHONY: compat-tests
compat-tests: $(PYTHON_DIR)/compat/done
	go test -tags $(or $(COMPAT_TAGS),compat) -count=1 -timeout 20m ./compat -python $(PYTHON_DIR) $(COMPAT_FLAGS)

gvisor-up: build ## Start a private Docker with runsc and the image, and print its DOCKER_HOST
	@scripts/gvisor.sh up
	@MAYFLY_GVISOR_HOST=$$(scripts/gvisor.sh host) bin/mayfly image build
	@MAYFLY_GVISOR_HOST=$$(scripts/gvisor.sh host) bin/mayfly doctor >&2
	@echo "export DOCKER_HOST=$$(scripts/gvisor.sh host)"

gvisor-down: ## Stop it
	@scripts/gvisor.sh down

lint: $(GOLANGCI) $(PYTHON_DIR)/command ## Run golangci-lint, ruff, mypy, ESLint, tsc, shellcheck and promtool
	$(PYTHON_DIR)/bin/pip install --quiet --requirement scripts/lint-requirements.txt
	$(GOLANGCI) run
	go run ./internal/testkit/plain .
	$(PYTHON_DIR)/bin/ruff check
	$(PYTHON_DIR)/bin/ruff format --check
	$(PYTHON_DIR)/bin/mypy
	scripts/typescript.sh $(NODE_DIR) lint
	$(PYTHON_DIR)/bin/shellcheck --external-sources .ci/run scripts/*.sh scripts/packing/tests/*.sh \
		compat/record.sh deploy/runsc-watched
	$(PYTHON_DIR)/bin/shellcheck --external-sources --check-sourced \
		assets/recipes/*/build.sh assets/recipes/packages/*/build.sh assets/recipes/porting/cc.sh
	scripts/monitoring.sh

conformance: conformance-base conformance-data science-if-cached ## Run the next three, the last if it is built; ONLY=PATTERN picks tests

# The science runtime takes too long to build unasked. Of one that is cached, only the changed parts are built.
.PHONY: science-if-cached
science-if-cached:
ifneq ($(wildcard $(CACHE)/build/packages/scipy-*/interface),)
	@$(MAKE) --no-print-directory -o build conformance-science
else
	@echo '*** SKIPPED: conformance-science, since the science runtime is not in the cache. "make science" builds it. ***'
endif

conformance-base: gvisor-if-possible peers $(PYTHON_DIR)/Lib/done ## Run CPython's tests, and the public corpora in CORPORA=DIR
	go test -tags conformance -count=1 -timeout 80m -v -run '$(ONLY)' ./conformance \
		-python $(PYTHON_DIR) -corpora '$(abspath $(CORPORA))'

conformance-data: $(PYTHON_DIR)/src/pillow/done $(PYTHON_DIR)/src/lxml/done
conformance-data: $(PYTHON_DIR)/src/matplotlib/done $(PYTHON_DIR)/drawings/done ghostscript
conformance-data: data gvisor-if-possible $(PYTHON_DIR)/suites/done ## Run the data runtime's libraries' own tests, and compare the engines
	go test -tags conformance,data -count=1 -timeout 180m -v -run '$(or $(ONLY),^TestData)' ./conformance \
		-python $(PYTHON_DIR) -corpora '$(abspath $(CORPORA))' -matplotlib '$(MATPLOTLIB)'

.PHONY: ghostscript
ghostscript:
	@scripts/need.sh gs ghostscript

conformance-science: $(PYTHON_DIR)/ipykernel/done
conformance-science: science gvisor-if-possible $(PYTHON_DIR)/suites/done ## Run the science runtime's libraries' own tests, and compare the engines
	go test -tags conformance,data,science -count=1 -timeout 6h -v -run '$(or $(ONLY),^TestScience)' ./conformance \
		-python $(PYTHON_DIR) -corpora '$(abspath $(CORPORA))'

soak: gvisor-if-possible ## Abuse a server: 1,000,000 mixed runs, or RUNS=N, and faults under load; ONLY=PATTERN picks tests
	go test -tags soak -count=1 -timeout 3h -v -run '$(ONLY)' ./soak -runs $(or $(RUNS),0)

soak-short: gvisor-if-possible ## The same checks and faults, briefly
	go test -tags soak -count=1 -timeout 15m -v -run '$(ONLY)' -short ./soak

fuzz: build ## Run each fuzz target for FUZZTIME=20s; ONLY=PATTERN picks some
	scripts/fuzz.sh '$(ONLY)' $(or $(FUZZTIME),20s)

PRIVATE_DOCKER := MAYFLY_GVISOR_HOST=$$(scripts/gvisor.sh host)
BENCH_NEEDS := $(if $(filter release,$(ONLY)),released,peers $(PYTHON_DIR)/peers/done $(PYTHON_DIR)/jupyter-server/done)

bench: gvisor-if-possible $(BENCH_NEEDS) ## Measure beside the peers; ONLY=PATTERN picks sections; ONLY=release, beside the release
	CGO_ENABLED=0 go run ./bench -python $(PYTHON_DIR) -corpora '$(abspath $(CORPORA))' -only '$(ONLY)' \
		$(if $(filter release,$(ONLY)),-released $(RELEASED) -released-image $(RELEASED_IMAGE)) $(BENCH_FLAGS)

# The released command gets each part that this tree has. Its runtimes have names of their own in the cache.
.PHONY: released
released: gvisor-if-possible $(RELEASED)
	$(RELEASED) setup
	if $(PRIVATE_DOCKER) bin/mayfly doctor | grep -q '^ok  *data '; then bin/mayfly setup --data && $(RELEASED) setup --data; fi
	if scripts/gvisor.sh possible; then $(PRIVATE_DOCKER) MAYFLY_GVISOR_IMAGE=$(RELEASED_IMAGE) $(RELEASED) image build; fi

ARCHIVE_OF = "$$(bin/mayfly doctor | sed -n 's/^ok  *$(1)  *//p')"

dist: science $(PYTHON_DIR)/packing/done ## Make archives, wheels and images in dist/; PLATFORMS=linux/amd64 picks some
	scripts/dist.sh $(PYTHON_DIR) $(VERSION) $(foreach name,runtime data science,$(call ARCHIVE_OF,$(name))) $(PLATFORMS)

.PHONY: test-dist
test-dist: dist gvisor-if-possible ## Install and run what "make dist" made, as a new user would; ONLY=PATTERN picks tests
	PYTHONPATH=$(PYTHON_DIR)/packing $(PYTHON_DIR)/bin/python3.13 -B -m pytest -q -rPs -p no:cacheprovider \
		scripts/packing/tests -k '$(ONLY)'

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 18

.PHONY: peers
peers: $(PYTHON_DIR)/command
	$(PYTHON_DIR)/bin/pip install --quiet --requirement scripts/peer-requirements.txt

$(PYTHON_DIR)/command:
	scripts/python.sh $(PYTHON_DIR)

$(PYTHON_DIR)/Lib/done: assets/recipes/packages/cpython/sources.lock | $(PYTHON_DIR)/command
	scripts/cpython-tests.sh $(PYTHON_DIR)
	touch $@

$(PYTHON_DIR)/src/%/done: assets/recipes/packages/%/sources.lock | $(PYTHON_DIR)/command
	scripts/source-tests.sh $(PYTHON_DIR) $*
	touch $@

# With SOURCE_DATE_EPOCH, bytecode is matched to its source by a hash and not by a time, so the guest can use it.
$(PYTHON_DIR)/suites/done: conformance/requirements.txt | $(PYTHON_DIR)/command
	rm -rf $(@D)
	SOURCE_DATE_EPOCH=1735689600 $(PYTHON_DIR)/bin/pip install --quiet --no-deps --only-binary :all: --target $(@D) --requirement $<
	touch $@

$(PYTHON_DIR)/drawings/done: conformance/drawing-requirements.txt | $(PYTHON_DIR)/command
	rm -rf $(@D)
	$(PYTHON_DIR)/bin/pip install --quiet --no-compile --only-binary :all: --target $(@D) --requirement $<
	touch $@

$(PYTHON_DIR)/ipykernel/done: conformance/kernel-requirements.txt assets/recipes/image/requirements.txt | $(PYTHON_DIR)/command
	rm -rf $(@D)
	$(PYTHON_DIR)/bin/pip install --quiet --only-binary :all: --target $(@D) --requirement $(word 2,$^)
	$(PYTHON_DIR)/bin/pip install --quiet --only-binary :all: --target $(@D) --requirement $<
	touch $@

$(PYTHON_DIR)/compat/done: clients/python/tests/requirements.txt | $(PYTHON_DIR)/command
	rm -rf $(@D)
	$(PYTHON_DIR)/bin/pip install --quiet --target $(@D) --constraint $< httpx
	touch $@

$(PYTHON_DIR)/docs/done: clients/python/tests/requirements.txt | $(PYTHON_DIR)/command
	rm -rf $(@D)
	$(PYTHON_DIR)/bin/pip install --quiet --target $(@D) --constraint $< anthropic e2b-code-interpreter httpx
	touch $@

$(PYTHON_DIR)/packing/done: clients/python/tests/requirements.txt | $(PYTHON_DIR)/command
	rm -rf $(@D)
	$(PYTHON_DIR)/bin/pip install --quiet --target $(@D) --constraint $< certifi hatchling pytest
	touch $@

$(PYTHON_DIR)/peers/done: bench/requirements.txt | $(PYTHON_DIR)/command
	rm -rf $(@D)
	$(PYTHON_DIR)/bin/pip install --quiet --only-binary :all: --target $(@D) --requirement $<
	if command -v npm >/dev/null; then npm install --silent --ignore-scripts --prefix $(@D) pyodide@$(PYODIDE_VERSION); fi
	touch $@

$(PYTHON_DIR)/jupyter-server/done: clients/jupyter/lab-requirements.txt | $(PYTHON_DIR)/command
	rm -rf $(@D)
	$(PYTHON_DIR)/bin/pip install --quiet --target $(@D) --constraint $< jupyter-server ipykernel
	touch $@

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(RELEASED):
	rm -rf $(@D) && mkdir -p $(@D)/source
	scripts/released.sh $(@D)/source
	cd $(@D)/source && $(GO_BUILD) -o $@ ./cmd/mayfly
	rm -rf $(@D)/source

$(APIDIFF):
	CGO_ENABLED=0 GOBIN=$(@D) go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)
