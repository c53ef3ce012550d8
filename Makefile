# Every target installs what it needs first; see scripts/setup.

FUZZ_SECONDS ?= 30
PYTEST_FLAGS ?=
# Each has a lab of its own. Tests wait much of the time, so five pay off even on two cores.
TEST_WORKERS ?= 5
BENCH_FLAGS ?=

# Named by path and kept off the PATH, where CMake would find conda's libraries.
TOOLS := .tools/bin
PYTHON := $(TOOLS)/python

# $(call build,FOLDER,CMAKE FLAGS)
define build
@scripts/setup build
@test -f $(1)/build.ninja || cmake -S . -B $(1) -G Ninja $(2)
@cmake --build $(1)
endef

.PHONY: all asan tools test test-long lint format fuzz bench bench-fleet bench-graph bench-nodes bench-scale bench-peers bench-plan bench-dashboard \
	chaos simulate compare-helm compare-repository demo lab lab-stop clean
.NOTPARALLEL:

all:
	$(call build,build)

asan:
	$(call build,build/asan,-DCONVOY_SANITIZE=ON)

tools:
	@scripts/setup tools

test: asan tools
	@scripts/setup servers
	PATH="$(CURDIR)/$(TOOLS):$$PATH" ctest -j 2 --test-dir build/asan --output-on-failure --no-tests=error
	CONVOY=build/asan/convoy $(PYTHON) -m pytest -n $(TEST_WORKERS) --dist worksteal -m 'not long' $(PYTEST_FLAGS)

test-long: all asan tools
	@scripts/setup servers image nodes
	CONVOY=build/asan/convoy $(PYTHON) -m pytest -n $(TEST_WORKERS) --dist worksteal -m long $(PYTEST_FLAGS)

lint: asan tools
	@scripts/setup lint
	scripts/lint

format: tools
	@scripts/setup lint
	scripts/lint --format

fuzz:
	@scripts/setup lint
	$(call build,build/fuzz,-DCONVOY_FUZZ=ON -DCMAKE_C_COMPILER=clang)
	scripts/fuzz $(FUZZ_SECONDS)

bench: all tools
	@scripts/setup bench
	PYTHONPATH=tests/e2e $(PYTHON) -m bench $(BENCH_FLAGS)

bench-fleet: all tools
	PYTHONPATH=tests/e2e $(PYTHON) -m bench.fleet $(BENCH_FLAGS)

bench-graph bench-nodes bench-scale bench-peers bench-plan bench-dashboard: bench-%: all tools
	@scripts/setup servers
	@scripts/setup bench
	PYTHONPATH=tests/e2e $(PYTHON) -m bench.$* $(BENCH_FLAGS)

demo: all tools
	@exec $(PYTHON) -m lab demo-$(or $(DEMO),shop)

lab: all tools
	@$(PYTHON) -m lab start

lab-stop: tools
	@$(PYTHON) -m lab stop

include packages/packages.mk

chaos: all tools
	PYTHONPATH=tests/e2e $(PYTHON) -m chaos $(CHAOS_FLAGS)

simulate: asan tools
	build/asan/test_sync_simulation
	PYTHONPATH=tests/e2e $(PYTHON) -m chaos.mutations

compare-helm: all tools
	$(PYTHON) -m compare "$(or $(CHARTS),$(error name a folder of charts: make compare-helm CHARTS=folder))" $(COMPARE_FLAGS)

compare-repository: all tools
	$(PYTHON) -m compare.repository $(or $(COMPARE_FLAGS),$(error name a repository: make compare-repository COMPARE_FLAGS='ROOT --checkout URL=DIR'))

clean:
	rm -rf build .cache
