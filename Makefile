GOLANGCI_VERSION := v2.13.2
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
BUF_VERSION := v1.76.0
BUF := .tools/buf-$(BUF_VERSION)/buf
GEN_GO_VERSION := v1.36.12
GEN_GO := .tools/protoc-gen-go-$(GEN_GO_VERSION)/protoc-gen-go
GEN_GRPC_VERSION := v1.6.2
GEN_GRPC := .tools/protoc-gen-go-grpc-$(GEN_GRPC_VERSION)/protoc-gen-go-grpc
GENERATE := PATH="$(CURDIR)/$(dir $(GEN_GO)):$(CURDIR)/$(dir $(GEN_GRPC)):$$PATH" $(BUF) generate

# lathe needs no cgo. With one setting for the tests and the linters too, each package is compiled once.
export CGO_ENABLED := 0

C_SOURCES := $(wildcard internal/engine/*/runtime/*.c examples/*.c)
CXX_SOURCES := $(wildcard examples/*.cpp)
HEADERS := $(wildcard internal/engine/*/runtime/*.h)
CPP_SDK := $(wildcard sdk/cpp/*/*.[ch]pp sdk/cpp/include/*/*.hpp)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unreleased)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: install uninstall dist docs
.PHONY: build deps demo generate lint lint-go lint-c lint-proto test test-long bench clean

build:
	go build -ldflags '-X lathe/internal/base/version.release=$(VERSION)' -o bin/lathe ./cmd/lathe

# The script reads PREFIX and DESTDIR from the environment, where make puts its arguments.
install: build
	@packaging/install.sh

uninstall:
	@packaging/install.sh --uninstall

dist:
	@packaging/dist.sh '$(VERSION)' $(PLATFORMS)

docs:
	go test ./internal/frontend/tools -run '^TestTheReferenceIsCurrent$$' -update-reference

deps:
	@scripts/deps.sh test

demo: build
	@scripts/deps.sh run
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && cp examples/potential.c "$$dir" && \
		LATHE_HOME="$$dir/state" bin/lathe parallelize "$$dir/potential.c" --args 40 --tune-args 700

generate: $(BUF) $(GEN_GO) $(GEN_GRPC)
	$(GENERATE)

lint-proto: $(BUF) $(GEN_GO) $(GEN_GRPC)
	$(BUF) lint
	$(BUF) format --diff --exit-code
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && $(GENERATE) --output "$$dir" && \
		diff -ru -x '*.proto' proto "$$dir/proto" || { echo 'The generated code is stale: run `make generate`.' >&2; exit 1; }

lint: lint-go lint-c

lint-go: $(GOLANGCI)
	$(GOLANGCI) run

lint-c:
	@scripts/deps.sh lint
	scripts/llvm-tool.sh clang-format --dry-run --Werror $(C_SOURCES) $(CXX_SOURCES) $(HEADERS) $(CPP_SDK)
	scripts/llvm-tool.sh clang-tidy --quiet $(C_SOURCES) -- -std=gnu11 -Wall -Wextra
	scripts/llvm-tool.sh clang-tidy --quiet $(CXX_SOURCES) -- -std=c++17 -Wall -Wextra
	scripts/tidy-cpp.sh

# These packages share memory between goroutines. The others spend their time in compilers and in the analysis, which the race detector only slows.
CONCURRENT := ./cache/... ./daemon/... ./forwarder/... ./sdk/... ./internal/tesseron/... ./internal/base/... ./internal/frontend/jobs/... ./internal/frontend/web/...

# The race detector needs cgo.
test: deps
	CGO_ENABLED=1 go test -race $(CONCURRENT)
	go test -timeout 30m $$(go list ./... | grep -vxF "$$(go list $(CONCURRENT))")

test-long: deps lint-proto
	@scripts/deps.sh platforms
	go test -tags long -p 1 -timeout 90m ./...
	CGO_ENABLED=1 go test -race -timeout 60m ./cmd/... ./internal/frontend/... ./internal/workflow/... ./internal/asm ./internal/build
	@scripts/deps.sh lint
	scripts/tidy-cpp.sh programs
	@scripts/deps.sh versions
	for version in 15 22; do \
		scripts/with-clang.sh $$version go test -count 1 -timeout 30m ./internal/e2e/enginetest ./internal/e2e/realtest || exit; \
	done

bench: build
	@scripts/deps.sh bench
	LATHE_BENCH_EXECUTABLE="$(CURDIR)/bin/lathe" go test -run '^$$' -bench . -benchtime 2s ./cmd/lathe ./internal/frontend/tools
	go test -run '^$$' -bench . -benchtime 1x -timeout 90m ./internal/workflow/pipeline

clean:
	rm -rf bin dist .tools

define install
@echo "Installing $(1) into .tools"
GOBIN="$(CURDIR)/$(@D)" go install $(1)
endef

$(GOLANGCI):
	$(call install,github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION))

$(BUF):
	$(call install,github.com/bufbuild/buf/cmd/buf@$(BUF_VERSION))

$(GEN_GO):
	$(call install,google.golang.org/protobuf/cmd/protoc-gen-go@$(GEN_GO_VERSION))

$(GEN_GRPC):
	$(call install,google.golang.org/grpc/cmd/protoc-gen-go-grpc@$(GEN_GRPC_VERSION))
