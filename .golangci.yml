version: "2"

run:
  build-tags: [long]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - errorlint
    - forbidigo
    - unconvert
  settings:
    forbidigo:
      forbid:
        - pattern: ^os\.(Getenv|LookupEnv|Environ|Getwd|Chdir|Setenv)$
          msg: use the caller's environment and directory, which a daemon does not share
  exclusions:
    presets: [std-error-handling]
    rules:
      # These start processes, or are one: the compiler wrapper runs in the build's environment.
      - path: ^cmd/|_test\.go$|^internal/testutil/|^internal/engine/instrument/wrapper
        linters: [forbidigo]
      # Applications sample and log through the client, which MCP has deprecated and still supports.
      - text: "SA1019: .* the (sampling|logging) feature is deprecated"
        linters: [staticcheck]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
