.DEFAULT_GOAL := help
.PHONY: help demo run build dist clients test test-short test-strategies test-versions test-dist chaos bench servers lint

LINT_VERSION := v2.15.0
LINT := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lockstock/golangci-lint-$(LINT_VERSION)/golangci-lint

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
DIST := dist
SHA256SUM = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
# Or root would unpack programs that belong to the builder's uid.
ROOT_OWNED = $(if $(findstring GNU,$(shell tar --version)),--owner=0 --group=0,--uid 0 --gid 0)

# Or each program with the race detector sleeps for a second as it exits, and the tests run hundreds.
test test-strategies: export GORACE := atexit_sleep_ms=0 $(GORACE)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: bin/demo ## Run one flash sale without and with the distributed lock (needs only Go)
	@bin/demo

run: bin/demo ## Keep three replicas up, and print requests to try (needs only Go)
	@bin/demo -serve

build: ## Build the programs into bin/
	go build -o bin/ ./inventory ./lockd

dist: $(PLATFORMS:%=archive-%) ## Build archives and their checksums into dist/; takes VERSION=v1.0.0, PLATFORMS=linux_arm64
	cd "$(DIST)" && $(SHA256SUM) $(PLATFORMS:%=lockstock_$(VERSION)_%.tar.gz) > SHA256SUMS

archive-%: NAME = lockstock_$(VERSION)_$*
archive-%:
	CGO_ENABLED=0 GOOS=$(firstword $(subst _, ,$*)) GOARCH=$(lastword $(subst _, ,$*)) go build -trimpath \
		-ldflags "-s -w -X github.com/lockstock/lockstock/pkg/version.release=$(VERSION)" \
		-o "$(DIST)/$(NAME)/" ./inventory ./lockd
	cp -R LICENSE README.md CONTRIBUTING.md docs "$(DIST)/$(NAME)/"
	cd "$(DIST)" && COPYFILE_DISABLE=1 tar $(ROOT_OWNED) --numeric-owner -czf "$(NAME).tar.gz" "$(NAME)" && rm -r "$(NAME)"

clients: ## Build the Java client's jar and the Node client's tarball into dist/
	$(MAKE) -C lockd/clients packages DIST="$(if $(filter /%,$(DIST)),,$(CURDIR)/)$(DIST)"

# Never from the cache: a result also depends on servers that Go cannot see.
# SQLite is slow under -race, but leaving it out with -gcflags brings false reports of races.
# Tests mostly wait, so three packages run at once, the longest first. Lint has vetted.
test: servers ## Run every test, on real servers
	go run -race ./tests/cluster/prebuild
	go test -race -count=1 -timeout=15m -p 3 -vet=off ./tests/e2e ./...

test-short: ## Run the tests that need only Go
	go test -tags short ./...

test-strategies: servers ## Run the whole end-to-end suite on every other safe strategy and lock store
	go test -race -tags strategies -count=1 -timeout=30m -p 1 -run '^TestEvery(Strategy|LockStore)' ./tests/e2e ./tests/webhooks

test-versions: servers ## Run the suites on the oldest and the newest version of each store
	go test -tags versions -count=1 -timeout=60m -v ./tests/versions

test-dist: ## Use the archives, go install and pkg/lock from outside the checkout
	go test -tags dist -count=1 -timeout=30m ./tests/packages

chaos: servers bin/chaos ## Run every fault on Redis, etcd and MySQL; takes SEED=7, DURATION=20m, FAULTS=regexp
	@bin/chaos $(if $(SEED),-seed '$(SEED)') $(if $(DURATION),-duration '$(DURATION)') $(if $(FAULTS),-faults '$(value FAULTS)')

bench: servers bin/bench ## Measure, and rewrite the figures in docs/performance.md; takes ONLY=strategies,replicas,targets,growth,locks,mysql,feed,counts
	@bin/bench $(if $(ONLY),-only '$(ONLY)')

servers: ## Install the servers that the tests need, if they are missing
	@go run ./tests/cluster/install

# go list compiles the short tests, to show that they need no file that their tag leaves out.
lint: $(LINT) ## Check that the code builds, is formatted and passes the linters
	go build -ldflags=-w ./...
	go vet -tags dist ./...
	go list -tags short -test -export ./... >/dev/null
	"$(LINT)" run --allow-parallel-runners --build-tags dist,strategies,versions
	"$(LINT)" run --allow-parallel-runners --build-tags failpoints ./inventory/internal/engine/failpoint/...
	go run ./tests/cluster/clienttools $(MAKE) -C lockd/clients lint

$(LINT):
	GOBIN="$(@D)" go install -ldflags=-w github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# Not go run, which reports Ctrl-C as a failure and returns before the clean-up.
.PHONY: bin/demo bin/chaos bin/bench
bin/demo bin/chaos bin/bench:
	@echo "Building. The first time takes a few minutes."
	@go build -o $@ ./tests/$(@F)
