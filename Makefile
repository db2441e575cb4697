BUF           := go tool -modfile=tools/buf/go.mod buf
API_LINTER    := go tool -modfile=tools/api-linter/go.mod api-linter
GOLANGCI_LINT := go tool -modfile=tools/golangci-lint/go.mod golangci-lint

BASE     ?= $(shell grep '^[0-9a-f]' RELEASES)
PKGS     ?= ./...
# The race detector makes a test several times slower, so it is for the code itself, and for
# two suites that run replicas, workers and tasks side by side. RACE=./... is everything.
RACE     ?= ./api/... ./internal/... ./test/quotas ./test/rollouts
FUZZTIME ?= 10s
SEED     ?= 1

# The pure rules, then the main RPCs and one cluster of each kind. Keep it under a minute on two cores.
QUICK_PKGS := ./internal/engine/... ./internal/resource ./internal/fieldpath ./internal/problem ./internal/store/... \
	./test/api ./test/kinds

CONSOLE  := internal/server/console/files/dist/index.html
HAS_NODE := $(shell node -p 'process.versions.node.localeCompare("20.19", "en", {numeric: true}) < 0 ? "" : "yes"' 2>/dev/null)

# Steps share .build/, and Go already uses every core.
.NOTPARALLEL:
.PHONY: help dev demo build dist test-dist test test-quick test-typescript test-deploy fuzz bench soak soak-upgrade soak-mutants postgres generate generate-protos generate-code protodeps \
	console test-console bench-console screenshot lint lint-go lint-protos lint-modules lint-generated breaking

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

# exec puts fleetgate in the shell's place, so that it gets the signals sent to make.
dev: postgres build ## Run fleetgate with a local Postgres and the simulator (flags go in ARGS)
	exec bin/fleetgate dev $(ARGS)

demo: postgres build ## Run fleetgate with a made-up fleet of 60 clusters, and print the console's address
	exec bin/fleetgate dev --demo $(ARGS)

build: $(if $(HAS_NODE),console) ## Build bin/fleetgate, with the console if Node 20.19 or later is installed
	go build -o bin/fleetgate ./cmd/fleetgate

console: $(CONSOLE) ## Build the console's bundle, which go build then embeds

$(CONSOLE): $(shell find console/src api/typescript/src -name generated -prune -o -print) $(wildcard console/*.*) api/openapi/openapi.json \
	| api/typescript/node_modules/.package-lock.json console/node_modules/.package-lock.json
	cd console && npm run generate && npm run build

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci

dist: protodeps console ## Write the release archives to dist/ (PLATFORMS=linux/amd64 narrows them, VERSION names them)
	@tools/dist

test: postgres ## Run the tests, those in RACE with the race detector (PKGS narrows them)
	@RACE='$(RACE)' tools/run-tests $(PKGS)

test-quick: postgres ## Run the rules' and the main API tests, without the race detector
	go test -short -vet=off $(QUICK_PKGS)

test-typescript: postgres ## Lint, pack and test the TypeScript SDK and its guides (needs Node and Chromium)
	@tools/test-typescript

test-console: postgres console build ## Lint the console, and drive it in Chromium against dev (Playwright's arguments go in ARGS)
	cd console && npm run lint && npm test -- $(ARGS)

test-deploy: postgres ## Check the chart, compose file, alerts and runbook (needs helm, docker-compose and promtool)
	CI=true go test -count=1 ./test/deploy

test-dist: postgres protodeps console ## Check that the host's archive, and go install, give a working program
	@tools/test-dist

fuzz: postgres ## Run every fuzz target for FUZZTIME (10s)
	@tools/run-fuzz $(FUZZTIME) $(PKGS)

bench: postgres build ## Measure fleetgate beside kube-apiserver on etcd, on Linux (flags go in ARGS)
	go build -o .build/bench ./tools/bench
	peer=$(or $(PEER),$$(tools/ensure-peer)) && exec .build/bench -peer "$$peer" -chart .build/performance.svg $(ARGS)

bench-console: postgres console build ## Measure the console with CLUSTERS (10000) clusters
	cd console && npx playwright test --config tools bench

screenshot: postgres console build ## Regenerate docs/console.png from the demo
	cd console && npx playwright test --config tools screenshot

soak: postgres ## Run 50,000 operations through crashes and faults, and check the promises (SEED varies it)
	go test -count=1 -timeout 90m -v ./test/soak -soak.seed=$(SEED) -soak.operations=50000 -soak.kills=500 -soak.figures

soak-upgrade: postgres ## Run a shorter soak that starts on the last release, and upgrades replica by replica
	go test -count=1 -timeout 30m -v ./test/soak -soak.seed=$(SEED) -soak.operations=8000 -soak.kills=80 -soak.upgrade

soak-mutants: postgres ## Show that the soak's checks catch builds that break the promises (ARGS names some)
	@tools/soak-mutants $(ARGS)

postgres: ## Install PostgreSQL's programs if they are missing
	@tools/ensure-postgres

generate: generate-protos generate-code ## Regenerate the platform specs, the Go code and the OpenAPI document

generate-protos: protodeps
	go run ./tools/specgen
	$(BUF) format --write

generate-code:
	$(BUF) generate
	$(BUF) build --as-file-descriptor-set --output .build/descriptors.binpb
	go run ./tools/openapigen .build/descriptors.binpb api/openapi/openapi.json

protodeps:
	go run ./tools/protodeps .build/protodeps
	$(BUF) format --write .build/protodeps

lint: lint-go lint-protos lint-modules lint-generated ## Check the code, the protos, go.mod and the generated files

lint-go:
	go vet ./...
	$(GOLANGCI_LINT) run --allow-serial-runners ./...

lint-protos: protodeps
	$(BUF) lint
	$(BUF) format --diff --exit-code
	$(BUF) build --as-file-descriptor-set --output .build/descriptors.binpb
	$(API_LINTER) --config .api-linter.yaml --set-exit-status --descriptor-set-in .build/descriptors.binpb \
		$(patsubst proto/%,%,$(wildcard proto/fleetgate/v1/*.proto))

lint-modules:
	go mod tidy -diff

lint-generated:
	tools/check-generated

breaking: protodeps build ## Check that the protos, the SDKs, OpenAPI and the flags break no release (BASE names another commit)
	$(if $(BASE),,$(error there is no commit to compare with: RELEASES or BASE is empty))
	set -e; for commit in $(BASE); do \
		release=$$(tools/ensure-release "$$commit"); \
		rm -rf .build/base; \
		mkdir -p .build/base/.build; \
		git archive "$$commit" buf.yaml proto internal/record/proto | tar -x -f - -C .build/base; \
		cp -R .build/protodeps .build/base/.build/; \
		$(BUF) breaking --against .build/base; \
		go run ./tools/breaking "$$release" .; \
	done
