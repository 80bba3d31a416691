version: "2"

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - godox
    - gomoddirectives
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    # Imports point inward. Go's own rule for internal/ does the rest.
    depguard:
      rules:
        stock-is-pure:
          files: ["**/inventory/internal/stock/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/lockstock/lockstock/pkg/ident
          deny:
            - { pkg: database/sql, desc: the rules know no SQL }
            - { pkg: net, desc: the rules know no network }
            - { pkg: os, desc: the rules do no I/O }
        schedule-is-a-state-machine:
          files: ["**/inventory/internal/engine/schedule/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/lockstock/lockstock/inventory/internal/stock
            - github.com/lockstock/lockstock/pkg/lock$
          deny:
            - { pkg: sync, desc: the engine drives the scheduler from under one mutex }
            - { pkg: context, desc: the scheduler waits for nothing }
        lock-imports-no-driver:
          files: ["**/pkg/lock/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/lockstock/lockstock/pkg/ident
            - github.com/lockstock/lockstock/pkg/pause
        inventory-stands-alone:
          files: ["${config-path}/inventory/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/lockstock/lockstock/lockd, desc: the services never import each other }
        lockd-stands-alone:
          files: ["${config-path}/lockd/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/lockstock/lockstock/inventory, desc: the services never import each other }
        services-are-black-boxes:
          files: ["${config-path}/pkg/**", "${config-path}/tests/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/lockstock/lockstock/inventory, desc: pkg and tests reach a service only through its binary }
            - { pkg: github.com/lockstock/lockstock/lockd, desc: pkg and tests reach a service only through its binary }
        product-imports-no-tests:
          files: ["!$test", "!${config-path}/tests/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/lockstock/lockstock/tests, desc: only test files may use the test rig }
    errcheck:
      check-type-assertions: true
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^testing\.(T|B|F|TB)\.Skip(f|Now)?$
          msg: a missing server fails the test; tag the file !short
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|LoadLocation)$
          msg: the rules and the scheduler are given their time and their zones
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors
        - G404 # math/rand is for jitter and seeded tests; secrets use crypto/rand
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    presets:
      - std-error-handling # Close, Flush and printing
    rules:
      # Tests exist to run programs and to read the files that they name.
      - path: (^tests/|_test\.go$)
        linters: [gosec]
      - path-except: ^inventory/internal/(stock|engine/schedule)/
        text: are given their time
      - path: _test\.go$
        text: are given their time

formatters:
  enable:
    - gofumpt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/lockstock/lockstock

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
