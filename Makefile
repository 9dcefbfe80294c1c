# `make help` lists the targets. Each installs the tools it needs into .tools.

export CGO_ENABLED := 0
export AWS_EC2_METADATA_DISABLED := true

INSTALL := infra/tools/install.sh
BIN := .tools/bin
SAM := infra/tools/sam.sh
STAGES := dev staging prod
TAGS := aws,sam,clients,browser
HOST_ARCHITECTURE = $(subst amd64,x86_64,$(shell go env GOHOSTARCH))
SOURCES := events functions infra shared

# $(call sources,PATTERN) finds our own files, and $(call tagged,TAG) the packages with tests behind a build tag.
sources = $(shell find $(SOURCES) -name node_modules -prune -o -name '$(1)' -print)
tagged = $(sort $(dir $(shell grep -lE '^//go:build (.* )?$(1)\b' $(addprefix ./,$(call sources,*_test.go)))))

# A binary carries the standard library of the Go that builds it. So what ships is built, checked and measured
# with this Go, which the go command downloads, or with the installed one if that is newer.
RELEASE_GO := go1.27.3
dist sam-build deploy vulncheck bench: export GOTOOLCHAIN := \
	$(lastword $(shell printf '%s\n' $(RELEASE_GO) "$$(go env GOVERSION | cut -d- -f1)" | sort -V))

# sam build takes Go's flags only from GOFLAGS. The tag leaves out an unused
# package whose reflection makes the linker keep every method, doubling a binary.
SAM_BUILD = GOFLAGS="$(shell go env GOFLAGS) -tags=lambda.norpc '-ldflags=-s -w'" $(SAM) build

.PHONY: help dev test test-aws test-sam test-clients test-browser lint lint-go lint-python lint-js lint-shell \
	lint-stack vulncheck bench eval soak dist sam-build sam-local deploy

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-13s %s\n", $$1, $$2 }' Makefile

# Not go run, which reports Ctrl-C as a failure and passes no SIGTERM on.
dev: ## Serve the whole API from one process, with its data in .parley; ARGS="--addr 127.0.0.1:9000" moves it
	@echo "Building parley."
	go build -o $(BIN)/parley ./infra/cmd/parley
	$(BIN)/parley dev $(ARGS)

test: ## Run the tests that need only Go; RACE=1 adds the race detector
	$(if $(RACE),CGO_ENABLED=1 go test -race -timeout 30m,go test) ./...

test-aws: ## Run the port contracts and the end-to-end suite on the AWS adapters, against moto
	@$(INSTALL) moto
	go test -count=1 -timeout 40m -parallel 4 -tags aws $(call tagged,aws)

# With root and dockerd at hand, as in CI, the test starts an engine of its own.
OWN_DOCKER ?= $(shell [ "$$(id -u)" = 0 ] && command -v dockerd >/dev/null && command -v busybox >/dev/null && echo 1)

test-sam: sam-build ## Run the built functions under sam local; needs Docker
	@$(INSTALL) moto
	go test -count=1 -timeout 20m -tags sam $(if $(OWN_DOCKER),-exec $(CURDIR)/infra/tools/own-docker.sh) $(call tagged,sam)

test-clients: ## Run real clients, and a small real model, against parley dev; check our model requests against the vendors' SDKs
	infra/clients/setup.sh
	@$(INSTALL) schemathesis
	go test -count=1 -timeout 20m -tags clients $(call tagged,clients)

test-browser: ## Run the playground in Chromium
	go test -count=1 -tags browser $(call tagged,browser)

soak: ## Kill parley dev at random under load for five minutes, and watch its memory
	go test -count=1 -timeout 15m -v ./infra/soak -soak 5m

eval: ## Score retrieval, recall and extraction: make eval DATA=folder (see docs/evaluation.md)
	$(if $(DATA),,$(error name the folder of the data sets, as in: make eval DATA=folder))
	infra/eval/retrieval/install-embed.sh
	infra/eval/documents/install-markitdown.sh
	go run ./infra/eval/retrieval -data $(DATA) -embeddings; status=$$?; \
	go run ./infra/eval/documents -data $(DATA)/documents && exit $$status

lint: lint-go lint-python lint-js lint-shell lint-stack ## Run all linters

# The linter's cache holds file paths, so one that is shared between checkouts reports on the wrong files.
lint-go: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/cache/golangci-lint
lint-go:
	@$(INSTALL) golangci-lint
	@unformatted=$$(gofmt -l $(SOURCES)); [ -z "$$unformatted" ] || { echo "gofmt would change:" $$unformatted; exit 1; }
	go vet ./...
	$(BIN)/golangci-lint run --build-tags $(TAGS) ./...
	$(BIN)/golangci-lint run ./infra/e2e # its files for the embedded adapters are left out by the tag aws

lint-python:
	@$(INSTALL) ruff mypy
	$(BIN)/ruff check infra
	$(BIN)/ruff format --check infra
	$(BIN)/mypy $(call sources,*.py)

lint-js:
	for folder in $(dir $(call sources,package.json)); do \
		(cd $$folder && npm ci --no-audit --no-fund && npm run lint) || exit 1; \
	done
# This script is in no package, so it borrows the playground's tools, whose tsc includes it.
	cd shared/conversation/recall && $(CURDIR)/infra/playground/node_modules/.bin/eslint --config $(CURDIR)/infra/playground/eslint.config.js times.mjs

lint-shell:
	@$(INSTALL) shellcheck
	$(BIN)/shellcheck --external-sources .ci/run $(call sources,*.sh)

lint-stack:
	@$(INSTALL) cfn-lint sam
	for stage in $(STAGES); do $(BIN)/cfn-lint --template template.yaml --parameters Stage=$$stage || exit 1; done
	$(SAM) validate --lint --region us-east-1

# The default is a pinned copy of the reports, so that a build needs only the module proxy.
# govulncheck takes the language version from the go on PATH, whatever GOTOOLCHAIN says.
VULNDB ?= file://$(CURDIR)/.tools/vulndb

vulncheck: ## Look for known vulnerabilities; VULNDB=https://vuln.go.dev has today's reports
	@$(INSTALL) govulncheck vulndb
	PATH="$$(go env GOROOT)/bin:$$PATH" $(BIN)/govulncheck -db $(VULNDB) ./...

PLATFORMS ?= $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)
DIST ?= dist

dist: ## Build parley into dist/; PLATFORMS="linux/amd64 darwin/arm64" names others than this machine's
	for platform in $(PLATFORMS); do \
		export GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		go build -ldflags '-s -w' -o "$(DIST)/parley-$$GOOS-$$GOARCH$$(go env GOEXE)" ./infra/cmd/parley || exit 1; \
	done

bench: ## Measure speed beside the peers; DATA=folder adds search and extraction, and ARGS=-write refreshes docs/performance.md
	infra/bench/install-peers.sh
	$(if $(DATA),infra/eval/documents/install-markitdown.sh)
	go run ./infra/bench $(if $(DATA),-data "$(DATA)") $(ARGS)

sam-build: ## Build the functions for this machine, into .aws-sam/build
	@$(INSTALL) sam
	$(SAM_BUILD) --parameter-overrides Architecture=$(HOST_ARCHITECTURE)

sam-local: sam-build ## Serve the built functions under sam local, with moto and the workers; needs Docker
	@$(INSTALL) moto
	go run ./infra/samlocal/cmd/samlocal $(ARGS)

SAM_DEPLOY = $(SAM) deploy --config-env $(STAGE) --config-file $(CURDIR)/samconfig.toml --template-file .aws-sam/$(STAGE)/template.yaml

# A protected table would outlive the rollback of a failed first deployment, so prod's is protected in a
# second step. sam keeps the last value of each parameter that it is not given, so later that step is empty.
deploy: ## Check the account, then build and deploy a stage of samconfig.toml: make deploy STAGE=dev
	$(if $(STAGE),,$(error name a stage of samconfig.toml, as in: make deploy STAGE=dev))
	go build -o parley ./infra/cmd/parley
	./parley doctor --stage $(STAGE) --before-deploy
	@$(INSTALL) sam
	$(SAM_BUILD) --config-env $(STAGE) --build-dir .aws-sam/$(STAGE)
	$(SAM_DEPLOY)
	$(if $(filter prod,$(STAGE)),$(SAM_DEPLOY) --no-confirm-changeset --parameter-overrides Stage=prod ProtectTable=true)
