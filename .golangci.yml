version: "2"

run:
  build-tags: [long]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - depguard
    - errorlint
    - forbidigo
    - unconvert
  settings:
    # Imports point down the table in docs/architecture.md.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["**/internal/base/**", "!$test"]
          allow: [lathe/internal/base/]
          deny: &own
            - pkg: lathe/
              desc: a package imports only its own layer and those below it
        cache:
          list-mode: lax
          files: ["**/cache/*.go", "!$test"]
          allow: [lathe/internal/base/]
          deny: *own
        source:
          list-mode: lax
          files: ["**/internal/source/**", "!$test"]
          allow: [lathe/internal/base/, lathe/internal/source]
          deny: *own
        workspace:
          list-mode: lax
          files: ["**/internal/workspace/**", "!$test"]
          allow: [lathe/cache, lathe/internal/base/, lathe/internal/source, lathe/internal/workspace/]
          deny: *own
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          allow: [lathe/cache, lathe/internal/base/, lathe/internal/source, lathe/internal/workspace/, lathe/internal/engine/]
          deny: *own
        transform:
          list-mode: lax
          files: ["**/internal/transform/**", "!$test"]
          allow: [lathe/cache, lathe/internal/base/, lathe/internal/source, lathe/internal/workspace/, lathe/internal/engine/, lathe/internal/transform/]
          deny: *own
        asm:
          list-mode: lax
          files: ["**/internal/asm/**", "!$test"]
          allow: [lathe/cache, lathe/internal/base/, lathe/internal/source, lathe/internal/workspace/, lathe/internal/engine/, lathe/internal/transform/, lathe/internal/asm]
          deny: *own
        build:
          list-mode: lax
          files: ["**/internal/build/**", "!$test"]
          allow: [lathe/cache, lathe/internal/base/, lathe/internal/source, lathe/internal/workspace/, lathe/internal/engine/, lathe/internal/transform/, lathe/internal/build]
          deny: *own
        tesseron:
          list-mode: lax
          files: ["**/internal/tesseron/**", "!$test"]
          allow: [lathe/cache, lathe/internal/base/, lathe/internal/source, lathe/internal/workspace/, lathe/internal/engine/, lathe/internal/transform/, lathe/internal/tesseron/, lathe/sdk/]
          deny: *own
        workflow:
          list-mode: lax
          files: ["**/internal/workflow/**", "!$test"]
          allow: [lathe/cache, lathe/internal/base/, lathe/internal/source, lathe/internal/workspace/, lathe/internal/engine/, lathe/internal/transform/, lathe/internal/asm, lathe/internal/build, lathe/internal/tesseron/, lathe/internal/workflow/]
          deny: *own
        frontend:
          files: ["**/internal/frontend/**", "!$test"]
          deny: [{pkg: lathe/cmd}, {pkg: lathe/daemon}, {pkg: lathe/forwarder}]
        sdk:
          files: ["**/sdk/go/**", "!$test"]
          deny: [{pkg: lathe/internal, desc: applications import the SDK}]
        product:
          files: ["$all", "!$test", "!**/internal/testutil/**", "!**/internal/e2e/**"]
          deny: [{pkg: lathe/internal/testutil}, {pkg: lathe/internal/e2e}]
    forbidigo:
      forbid:
        - pattern: ^os\.(Getenv|LookupEnv|Environ|Getwd|Chdir|Setenv)$
          msg: use the caller's environment and directory, which a daemon does not share
  exclusions:
    presets: [std-error-handling]
    rules:
      # These start processes, or are one: the compiler wrapper runs in the build's environment.
      - path: ^cmd/|_test\.go$|^internal/testutil/|^internal/workspace/wrapper/(wrapper|compile|reach|reuse)\.go
        linters: [forbidigo]
      # Applications sample and log through the client, which MCP has deprecated and still supports.
      - text: "SA1019: .* the (sampling|logging) feature is deprecated"
        linters: [staticcheck]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
