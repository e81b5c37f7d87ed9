version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nilerr
    - revive
    - unconvert
    - importas
  settings:
    misspell:
      ignore-rules: [cancelled]
    importas:
      no-unaliased: true
      alias:
        - {pkg: outl/sync, alias: peersync}
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: error-strings
        - name: exported
          arguments: [disableChecksOnMethods, disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unused-parameter
        - name: var-naming
    # Imports point down only; docs/architecture.md has the layers. The low ones list what they may import.
    # The high ones list who may import them, so a new package is held below them. A package's subfolders share its rule.
    depguard:
      rules:
        crdt:
          files: ["**/crdt/**", "!$test"]
          deny: [{pkg: outl/}, {pkg: os}, {pkg: net}]
        base:
          files:
            - "**/internal/{atomicfile,calendar,disk,fault,hostconfig,httpserve,markdown}/**"
            - "**/internal/{convert/opml,p2p,pattern,pause,qr,script,service,term,version,workspace}/**"
            - "!$test"
          list-mode: lax
          allow: [outl/crdt, outl/internal/atomicfile, outl/internal/fault, outl/internal/markdown, outl/internal/pattern, outl/internal/pause, outl/internal/term]
          deny: [{pkg: outl/}]
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          allow: [outl/crdt, outl/internal/atomicfile, outl/internal/fault, outl/internal/markdown]
          deny: [{pkg: outl/}]
        state:
          files: ["**/internal/{layout,member,tree}/**", "!$test"]
          list-mode: lax
          allow: [outl/crdt, outl/internal/calendar, outl/internal/fault, outl/internal/markdown, outl/internal/store, outl/internal/workspace]
          deny: [{pkg: outl/}]
        table:
          files: ["**/internal/op/**", "!$test"]
          list-mode: lax
          allow: [outl/crdt, outl/internal/fault, outl/internal/store, outl/internal/term, outl/internal/tree, outl/internal/workspace]
          deny: [{pkg: outl/}]
        sync:
          files: [$all, "!$test", "!**/{pairing,node,cmd/outl,internal/bench}/*.go"]
          deny: [{pkg: outl/sync}]
        services:
          files: [$all, "!$test", "!**/{node,cmd/outl,internal/bench}/*.go"]
          deny: [{pkg: outl/pairing}, {pkg: outl/internal/folder}, {pkg: outl/internal/doctor}, {pkg: outl/internal/backup}]
        node:
          files: [$all, "!$test", "!**/{cmd/outl,internal/bench}/*.go"]
          deny: [{pkg: outl/node}]
        front-ends:
          files: [$all, "!$test", "!**/cmd/outl/*.go", "!**/mcpsrv/**"]
          deny: [{pkg: outl/mcpsrv}, {pkg: outl/internal/web}]
        front-ends-use-operations:
          files: ["**/mcpsrv/**", "**/internal/web/**", "!$test"]
          deny: [{pkg: outl/internal/store}]
        tests:
          files: [$all, "!$test", "!**/internal/bench/**"]
          deny: [{pkg: outl/internal/outltest}, {pkg: outl/internal/faults}, {pkg: outl/internal/nettest}, {pkg: outl/internal/bench}]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
