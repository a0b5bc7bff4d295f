GOLANGCI_VERSION := v2.13.2
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

C_SOURCES := $(wildcard internal/instrument/runtime/*.c examples/*.c)
CXX_SOURCES := $(wildcard examples/*.cpp)
HEADERS := $(wildcard internal/instrument/runtime/*.h)

.PHONY: build deps demo lint test test-long clean

build:
	CGO_ENABLED=0 go build -o bin/lathe ./cmd/lathe

deps:
	@scripts/deps.sh test

demo: build
	@scripts/deps.sh run
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && cp examples/potential.c "$$dir" && \
		LATHE_HOME="$$dir/state" bin/lathe parallelize "$$dir/potential.c" --args 40 --tune-args 700

lint: $(GOLANGCI)
	@scripts/deps.sh lint
	$(GOLANGCI) run
	scripts/llvm-tool.sh clang-format --dry-run --Werror $(C_SOURCES) $(CXX_SOURCES) $(HEADERS)
	scripts/llvm-tool.sh clang-tidy --quiet $(C_SOURCES) -- -std=gnu11 -Wall -Wextra
	scripts/llvm-tool.sh clang-tidy --quiet $(CXX_SOURCES) -- -std=c++17 -Wall -Wextra

# The race detector needs cgo; the product does not.
test: deps
	CGO_ENABLED=1 go test -race -timeout 30m ./...

test-long: deps
	go test -tags long -p 1 -timeout 90m ./...

clean:
	rm -rf bin .tools

$(GOLANGCI):
	@echo "Installing golangci-lint $(GOLANGCI_VERSION) into .tools"
	CGO_ENABLED=0 GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
