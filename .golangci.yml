version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        # The library borrows the caller's pool. Tests count too, because a
        # user's go mod tidy follows the test imports of what they import.
        no-drivers:
          files:
            - $all
            - "!**/benchmarks/**"
            - "!**/cmd/**"
            - "!**/examples/**"
            - "!**/sqltypes/pgxtypes/**"
            - "!**/internal/test/doctest/**"
            - "!**/internal/tools/dsn/**"
            - "!**/internal/tools/testdb/**"
            - "!**/internal/test/integration/**"
          deny:
            - { pkg: github.com/go-sql-driver/mysql, desc: borrow the caller's *sql.DB }
            - { pkg: github.com/jackc/pgx, desc: borrow the caller's *sql.DB }
            - { pkg: github.com/lib/pq, desc: borrow the caller's *sql.DB }
            - { pkg: github.com/libtnb/sqlite, desc: borrow the caller's *sql.DB }
            - { pkg: modernc.org/sqlite, desc: borrow the caller's *sql.DB }
            - { pkg: gorm.io/driver, desc: borrow the caller's *sql.DB }
            - { pkg: github.com/keywright/keywright/internal/tools/dsn, desc: it links every driver }
            - { pkg: github.com/keywright/keywright/internal/tools/testdb, desc: put this test in internal/test/integration }
        no-peers:
          files: [$all, "!**/benchmarks/**/*_test.go"]
          deny:
            - { pkg: github.com/bwmarrin/snowflake, desc: peers are for benchmarks }
            - { pkg: github.com/gofrs/uuid, desc: peers are for benchmarks }
            - { pkg: github.com/sony/sonyflake, desc: peers are for benchmarks }
    gosec:
      excludes:
        - G115 # keys are bit fields; their ranges are checked where they are made
        - G304 # the files that we open are the ones that the user named
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/keywright/keywright]
