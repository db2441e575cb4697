version: "2"

run:
  timeout: 20m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/fleetgate/fleetgate]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam

  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests and their helpers put the layers together as they need.
      - linters: [depguard]
        path: (_test\.go$|(^|/)[a-z]*test/)

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments

    # Imports point one way:
    #
    #   cli → server → service → iam, catalog, eventlog → admission, executor, syncer, query
    #     → txn, upstream → family, store → platform → resource → fieldpath
    #
    # Each layer is denied all of internal/ but what it lists. The packages problem,
    # record and telemetry are leaves. An entry ending in $ leaves out the packages below it.
    depguard:
      rules:
        server:
          list-mode: lax
          files: ["**/internal/server/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/telemetry
            - github.com/fleetgate/fleetgate/internal/server
            - github.com/fleetgate/fleetgate/internal/service
            - github.com/fleetgate/fleetgate/internal/iam
            - github.com/fleetgate/fleetgate/internal/engine
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: server imports only the layers below it

        service:
          list-mode: lax
          files: ["**/internal/service/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/service
            - github.com/fleetgate/fleetgate/internal/iam
            - github.com/fleetgate/fleetgate/internal/catalog
            - github.com/fleetgate/fleetgate/internal/eventlog
            - github.com/fleetgate/fleetgate/internal/guardrail
            - github.com/fleetgate/fleetgate/internal/blueprint
            - github.com/fleetgate/fleetgate/internal/quota
            - github.com/fleetgate/fleetgate/internal/task
            - github.com/fleetgate/fleetgate/internal/rollout
            - github.com/fleetgate/fleetgate/internal/webhook
            - github.com/fleetgate/fleetgate/internal/engine
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: service imports only the layers below it

        iam:
          list-mode: lax
          files: ["**/internal/iam/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/yamlfile
            - github.com/fleetgate/fleetgate/internal/celcheck
            - github.com/fleetgate/fleetgate/internal/iam
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: iam imports only the layers below it

        catalog:
          list-mode: lax
          files: ["**/internal/catalog/**", "**/internal/eventlog/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/engine/txn
            - github.com/fleetgate/fleetgate/internal/task
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: a feature imports only the layers below it

        blueprint:
          list-mode: lax
          files: ["**/internal/blueprint/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/catalog
            - github.com/fleetgate/fleetgate/internal/celcheck
            - github.com/fleetgate/fleetgate/internal/engine
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: a feature imports only the layers below it

        quota:
          list-mode: lax
          files: ["**/internal/quota/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/engine
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: a feature imports only the layers below it

        guardrail:
          list-mode: lax
          files: ["**/internal/guardrail/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/parallel
            - github.com/fleetgate/fleetgate/internal/catalog
            - github.com/fleetgate/fleetgate/internal/iam
            - github.com/fleetgate/fleetgate/internal/engine
            - github.com/fleetgate/fleetgate/internal/task
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/telemetry
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/celcheck
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: a feature imports only the layers below it

        rollout:
          list-mode: lax
          files: ["**/internal/rollout/*.go"]
          allow:
            - github.com/fleetgate/fleetgate/internal/parallel
            - github.com/fleetgate/fleetgate/internal/rollout/machine
            - github.com/fleetgate/fleetgate/internal/catalog
            - github.com/fleetgate/fleetgate/internal/iam
            - github.com/fleetgate/fleetgate/internal/engine
            - github.com/fleetgate/fleetgate/internal/task
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/telemetry
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/maintenance
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: a feature imports only the layers below it

        webhook:
          list-mode: lax
          files: ["**/internal/webhook/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/catalog
            - github.com/fleetgate/fleetgate/internal/engine/txn
            - github.com/fleetgate/fleetgate/internal/task
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/telemetry
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: a feature imports only the layers below it

        rollout-machine:
          list-mode: lax
          files: ["**/internal/rollout/machine/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/maintenance
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: the state machine is pure
            - pkg: context
              desc: the state machine is pure

        engine:
          list-mode: lax
          files: ["**/internal/engine/*.go"]
          allow:
            - github.com/fleetgate/fleetgate/internal/engine
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: the engine imports no feature

        engine-parts:
          list-mode: lax
          files: ["**/internal/engine/admission/**", "**/internal/engine/executor/**", "**/internal/engine/syncer/**", "**/internal/engine/query/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/engine/admission$
            - github.com/fleetgate/fleetgate/internal/engine/txn
            - github.com/fleetgate/fleetgate/internal/engine/upstream
            - github.com/fleetgate/fleetgate/internal/engine/family
            - github.com/fleetgate/fleetgate/internal/task
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/telemetry
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: these are joined in package engine, and do not import each other

        engine-base:
          list-mode: lax
          files: ["**/internal/engine/txn/**", "**/internal/engine/upstream/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/engine/family
            - github.com/fleetgate/fleetgate/internal/task
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/telemetry
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: txn and upstream import only the layers below them

        family:
          list-mode: lax
          files: ["**/internal/engine/family/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/engine/family
            - github.com/fleetgate/fleetgate/internal/platform$
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
            - github.com/fleetgate/fleetgate/internal/mutant
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: family is pure
            - pkg: context
              desc: family is pure

        task:
          list-mode: lax
          files: ["**/internal/task/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/telemetry
            - github.com/fleetgate/fleetgate/internal/resource
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: task knows nothing of what its handlers do

        store:
          list-mode: lax
          files: ["**/internal/store/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/telemetry
            - github.com/fleetgate/fleetgate/internal/store
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: store imports only the layers below it

        platform:
          list-mode: lax
          files: ["**/internal/platform/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/parallel
            - github.com/fleetgate/fleetgate/internal/platform
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: drivers import only the layers below them

        resource:
          list-mode: lax
          files: ["**/internal/resource/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/maintenance
            - github.com/fleetgate/fleetgate/internal/fieldpath
            - github.com/fleetgate/fleetgate/internal/problem
            - github.com/fleetgate/fleetgate/internal/record
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: resource imports only fieldpath and the leaves

        leaves:
          list-mode: lax
          files: ["**/internal/celcheck/**", "**/internal/fieldpath/**", "**/internal/mutant/*.go", "**/internal/parallel/**", "**/internal/problem/**", "**/internal/record/**", "**/internal/telemetry/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: a leaf imports nothing internal

        demo:
          list-mode: lax
          files: ["**/internal/demo/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/iam
            - github.com/fleetgate/fleetgate/internal/manifest
            - github.com/fleetgate/fleetgate/internal/resource
            - github.com/fleetgate/fleetgate/internal/sim/akssim
            - github.com/fleetgate/fleetgate/internal/yamlfile
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: the demo goes through the public API

        localpg:
          list-mode: lax
          files: ["**/internal/localpg/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: localpg stands alone

        sim:
          list-mode: lax
          files: ["**/internal/sim/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/sim
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: the simulator shares no code with what it tests
            - pkg: github.com/fleetgate/fleetgate/api
              desc: the simulator speaks the platforms' APIs, not ours

        api:
          list-mode: lax
          files: ["${base-path}/api/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: users import api, so it imports nothing internal

        cmd:
          list-mode: lax
          files: ["${base-path}/cmd/**"]
          allow:
            - github.com/fleetgate/fleetgate/internal/cli$
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal
              desc: main only calls cli

        aks:
          list-mode: lax
          files: ["$all", "!**/internal/cli/**", "!**/internal/platform/aks/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal/platform/aks
              desc: only cli names a concrete driver

        eks:
          list-mode: lax
          files: ["$all", "!**/internal/cli/**", "!**/internal/platform/eks/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal/platform/eks
              desc: only cli names a concrete driver

        gke:
          list-mode: lax
          files: ["$all", "!**/internal/cli/**", "!**/internal/platform/gke/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal/platform/gke
              desc: only cli names a concrete driver

        magnum:
          list-mode: lax
          files: ["$all", "!**/internal/cli/**", "!**/internal/platform/magnum/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal/platform/magnum
              desc: only cli names a concrete driver

        multicloud:
          list-mode: lax
          files: ["$all", "!**/internal/cli/**", "!**/internal/platform/multicloud/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal/platform/multicloud
              desc: only cli names a concrete driver

        onprem:
          list-mode: lax
          files: ["$all", "!**/internal/cli/**", "!**/internal/platform/onprem/**"]
          deny:
            - pkg: github.com/fleetgate/fleetgate/internal/platform/onprem
              desc: only cli names a concrete driver

        pgx:
          list-mode: lax
          files: ["$all", "!**/internal/store/**", "!**/internal/localpg/**"]
          deny:
            - pkg: github.com/jackc/pgx
              desc: all SQL is in store
