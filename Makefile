# The LXD client needs this Go; the go command fetches it like any module.
export GOTOOLCHAIN := go1.27.3
export CGO_ENABLED := 0
export GOARM := 6
export GOFLAGS := -trimpath -buildvcs=false
# Ansible refuses to run in any other encoding.
export LC_ALL := C.UTF-8

VERSION := $(shell sed -n 's/^version: //p' galaxy.yml)
ARTIFACT := dist/gopack-core-$(VERSION).tar.gz
GALAXY_LIMIT := 20000000
SHIPPED := linux-amd64 linux-arm64
BUILT_ON_DEMAND := darwin-arm64 linux-arm linux-riscv64
SHA256 := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: help demo test test-long unit lint molecule bench dist cross generate lab lab-down clean FORCE

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

demo: ## boot the lab and run the example twice (needs root)
	@tests/demo.sh

test: ## linters, unit tests and the lab's tests
	@tests/run.sh test

test-long: ## every test on both labs, with the long forms: every Ansible version, full matrices, all faults
	@tests/run.sh long

unit: ## the Go tests alone
	go test ./...

lint: ## linters, the type checker, and whether generated files are current
	@tests/run.sh lint

molecule: ## molecule test, for Podman, Docker and LXD
	@tests/run.sh molecule

bench: ## the speed table; ONLY=word picks workloads
	@tests/run.sh bench $(ONLY)

# The two binaries fit in Galaxy's limit only if one is packed. plugins/plugin_utils/build.py unpacks it.
dist: $(SHIPPED:%=bin/%/gopack) ## the Galaxy artifact
	xz --force bin/linux-arm64/gopack
	ansible-galaxy collection build --force --output-path dist </dev/null
	@test "$$(wc -c <$(ARTIFACT))" -lt $(GALAXY_LIMIT) || { echo "$(ARTIFACT) is over Galaxy's limit"; exit 1; }

# The flags are the same in plugins/plugin_utils/build.py.
bin/%/gopack: FORCE
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go build -ldflags='-s -w -buildid=' -o $@ ./cmd/gopack
	@cd $(@D) && $(SHA256) gopack >gopack.sha256

cross: $(BUILT_ON_DEMAND:%=cross-%) ## compile for the platforms that are not shipped

cross-%: FORCE
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go build -ldflags='-s -w' -o /dev/null ./cmd/gopack

generate: ## stubs, routing and reference pages, from the registry
	go run ./cmd/gopack --generate .

lab: ## boot a lab and leave it running; LAB_SUITE=forky picks Debian testing
	@tests/run.sh lab

lab-down: ## power the lab off
	@tests/lab/lab.sh down

clean:
	rm -rf bin dist
