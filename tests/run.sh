#!/usr/bin/env bash
# Behind `make test`, `test-long`, `lint`, `molecule`, `bench` and `lab`: installs what is lacking, runs
# every stage that it can, and ends with what failed and what was skipped. Under CI a skip is a failure.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
# shellcheck source=tests/lab/progress.sh
. tests/lab/progress.sh
cache=${XDG_CACHE_HOME:-$HOME/.cache}
tools=$cache/gopack-tools
golangci_version=v2.15.0
golangci=$tools/golangci-lint-$golangci_version
PATH=$golangci:$tools/ansible-2.20/bin:$PATH
export PYTHONDONTWRITEBYTECODE=1
failed=() skipped=() started=() copies=()
trap 'remove_copies; for suite in "${started[@]}"; do LAB_SUITE=$suite tests/lab/lab.sh down; done' EXIT

remove_copies() {
  local copy
  for copy in "${copies[@]}"; do
    LAB_NAME=${copy%:*} LAB_SUITE=${copy#*:} tests/lab/lab.sh down
    rm -rf --one-file-system "${cache:?}/${copy/:/-}"
  done
  copies=()
}

stage() {
  local began=$SECONDS
  echo "==> $1"
  "${@:2}" </dev/null || failed+=("$1")
  echo "    $1 took $((SECONDS - began)) s"
}

# with PROGRAM TITLE COMMAND...: a stage that is skipped if the program could not be installed.
with() {
  if command -v "$1" >/dev/null; then stage "${@:2}"; else skipped+=("$2: $1 is not installed"); fi
}

install_cores() {
  if ! command -v micromamba >/dev/null; then
    skipped+=("ansible-core $*, the Python collections, molecule and Podman 5: micromamba is not installed")
    return
  fi
  for core; do tests/lab/tools.sh core "$core" || failed+=("installing ansible-core $core"); done
  tests/lab/tools.sh newest || failed+=("installing the newest Ansible")
}

# start_lab SUITE: a lab that was not running before is powered off at the end.
start_lab() {
  local -x LAB_SUITE=$1
  if [[ $EUID != 0 ]]; then
    skipped+=("the lab, and Debian's ansible-core 2.14: they need root")
    return 1
  fi
  tests/lab/lab.sh ssh true </dev/null 2>/dev/null || started+=("$1")
  tests/lab/tools.sh debian && tests/lab/lab.sh up && tests/lab/lab.sh extras &&
    { ! command -v micromamba >/dev/null || tests/lab/lab.sh podman5; } && return
  failed+=("starting the $1 lab")
  return 1
}

lint_shell() {
  find . -name '*.sh' -not -path './.ansible/*' -print0 | xargs -0 shellcheck -x .ci/run
}

# It is built here because a release made with an older Go refuses this module.
build_golangci() {
  [[ -x $golangci/golangci-lint ]] || GOBIN=$golangci go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$golangci_version"
}

# Go fills its cache while the installs wait for the network and the disk. A later stage meets any failure again.
compile_ahead() {
  go build ./...
  build_golangci
  GOARCH=arm64 go build ./...
  GOOS=darwin GOARCH=arm64 go build ./...
} >/dev/null 2>&1 </dev/null

lint() {
  step "Building golangci-lint" build_golangci
  with golangci-lint golangci-lint golangci-lint run --allow-parallel-runners
  with ruff "ruff check" ruff check --no-cache
  with ruff "ruff format" ruff format --no-cache --check
  with mypy mypy mypy --cache-dir=/dev/null
  with shellcheck shellcheck lint_shell
  with ansible-lint ansible-lint tests/ansible-lint.sh
}

# integration SUITE ARGUMENT...: each worker gets a fresh copy of the lab, so that no test disturbs another worker's.
# There is one worker more than CI has cores, because tests also wait.
integration() {
  local -x LAB_SUITE=$1
  local original=${LAB_NAME:-gopack-lab} copy workers=(gw0 gw1 gw2)
  if [[ $EUID != 0 ]]; then return; fi
  tests/lab/lab.sh down
  for copy in "${workers[@]/#/$original-}"; do
    copies+=("$copy:$1")
    LAB_NAME=$copy tests/lab/lab.sh copy "$original" && LAB_NAME=$copy tests/lab/lab.sh up || failed+=("starting $copy")
  done
  LAB_COPIES=true with pytest "integration tests on $1" pytest -n "${#workers[@]}" --dist loadgroup --durations 15 "${@:2}"
  remove_copies
}

suite=${LAB_SUITE:-bookworm}
case ${1:-} in
  test)
    compile_ahead &
    install_cores 2.20 2.19 2.17
    start_lab forky && LAB_SUITE=forky tests/lab/lab.sh down
    start_lab bookworm
    wait
    lint
    stage "unit tests" go test ./...
    stage "compiling for macOS" make --no-print-directory cross-darwin-arm64
    integration bookworm
    integration forky -m 'not long and (versions or only_on)'
    ;;
  long)
    install_cores 2.20 2.19 2.17 2.16 2.15
    stage "cross-compiling" make --no-print-directory cross
    for suite in bookworm forky; do
      start_lab "$suite" || continue
      integration "$suite" -m ''
      LAB_CORE=2.14 integration "$suite"
    done
    LAB_CONNECTION=ssh integration bookworm
    ;;
  lint)
    install_cores 2.20
    lint
    stage "generated files" go test ./cmd/gopack -run TestGeneratedFilesAreCurrent
    ;;
  molecule)
    install_cores 2.20
    start_lab "$suite" && integration "$suite" tests/integration/test_molecule.py
    ;;
  bench)
    install_cores 2.20
    start_lab bookworm && PYTHONPATH=tests with ansible-playbook benchmark python3 -m bench "${@:2}"
    ;;
  lab)
    start_lab "$suite" && started=()
    ;;
  *) exit 2 ;;
esac

for item in "${skipped[@]}"; do echo "SKIPPED: $item"; done
for item in "${failed[@]}"; do echo "FAILED: $item"; done
((${#failed[@]} == 0)) && { [[ -z ${CI:-} ]] || ((${#skipped[@]} == 0)); }
