.DEFAULT_GOAL := help
.PHONY: help demo run build test test-short chaos servers lint

LINT_VERSION := v2.15.0
LINT := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lockstock/golangci-lint-$(LINT_VERSION)/golangci-lint

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-11s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: bin/demo ## Run one flash sale without and with the distributed lock (needs only Go)
	@bin/demo

run: bin/demo ## Keep three replicas up, and print requests to try (needs only Go)
	@bin/demo -serve

build: ## Build the programs into bin/
	go build -o bin/ ./inventory ./lockd

# Never from the cache: a result also depends on servers that Go cannot see.
test: servers ## Run every test, on real servers
	go test -race -count=1 -timeout=15m ./...

test-short: ## Run the tests that need only Go
	go test -tags short ./...

chaos: servers bin/chaos ## Run every fault on Redis and etcd; takes SEED=7, DURATION=20m, FAULTS=regexp
	@bin/chaos $(if $(SEED),-seed '$(SEED)') $(if $(DURATION),-duration '$(DURATION)') $(if $(FAULTS),-faults '$(value FAULTS)')

servers: ## Install the servers that the tests need, if they are missing
	@go run ./tests/cluster/install

lint: $(LINT) ## Check that the code builds, is formatted and passes the linters
	go build ./...
	go vet ./...
	go vet -tags short ./...
	go vet -tags failpoints ./inventory/...
	"$(LINT)" run --allow-parallel-runners
	"$(LINT)" run --allow-parallel-runners --build-tags failpoints ./inventory/internal/failpoint/...

$(LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# Not go run, which reports Ctrl-C as a failure and returns before the clean-up.
.PHONY: bin/demo bin/chaos
bin/demo bin/chaos:
	@echo "Building. The first time takes a few minutes."
	@go build -o $@ ./tests/$(@F)
