#!/usr/bin/env bash
# Makes sure that a tool is there: on the PATH if it will do, otherwise in .toolchains, which the Makefile puts on the PATH.
set -euo pipefail
home="$(cd "$(dirname "$0")/.." && pwd)/.toolchains"
has() { command -v "$1" >/dev/null; }

# fetch FOLDER ADVICE PACKAGE...
fetch() {
  has micromamba || { echo "Install $2, or install micromamba and run this again." >&2; exit 1; }
  echo "Fetching ${*:3} into .toolchains/$1" >&2
  micromamba create --quiet --yes --prefix "$home/$1" --channel conda-forge "${@:3}" >&2
}

case "$1" in
  node[0-9]*)
    [ -x "$home/$1/bin/node" ] && exit
    if [[ "$(node --version)" == "v${1#node}."* ]]; then
      mkdir -p "$home/$1/bin" && ln -sf "$(command -v node)" "$home/$1/bin/node"
    else
      fetch "$1" "Node ${1#node}" "nodejs=${1#node}"
    fi
    ;;
  rust)
    has rustc && [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ] && cargo clippy --version >/dev/null && cargo fmt --version >/dev/null && exit
    has rustup && rustup target add wasm32-unknown-unknown && rustup component add clippy rustfmt && exit
    fetch rust 'Rust from https://rustup.rs' rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
    ;;
  go)
    has go && [ "$(go env GOVERSION | cut -d. -f2)" -ge 24 ] || fetch go 'Go 1.24 or later from https://go.dev/dl' go-nocgo
    ;;
  nats)
    has nats-server && [ "$(nats-server --version | cut -d. -f2)" -ge 11 ] && exit
    echo "Building nats-server into .toolchains/nats" >&2
    GOBIN="$home/nats/bin" CGO_ENABLED=0 go install github.com/nats-io/nats-server/v2@v2.11.17
    ;;
  chromium)
    # test/support/browser.ts looks in the same places.
    has chromium || has chromium-browser || has google-chrome && exit
    if has apt-get && [ "$(id -u)" = 0 ]; then
      echo "Installing chromium with apt" >&2
      apt-get update -qq >&2 && apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core >&2 && exit
    fi
    npx playwright-core install chromium-headless-shell >&2 ||
      { echo "Install Chromium or Google Chrome, put it on the PATH, and run this again." >&2; exit 1; }
    ;;
  bwrap)
    # It exists for Linux alone. Without it the agent has no shell, and the tests of the shell skip.
    [ "$(uname)" != Linux ] || has bwrap || ! has micromamba || fetch bwrap bubblewrap bubblewrap
    ;;
  edge)
    # Half a gigabyte that only the tests use, so it stays out of package.json. Each binary is in a package of its own.
    packages="workerd@1.20261217.1 wrangler@4.173.1 deno@2.9.6 bun@1.5.0"
    [ "$(cat "$home/edge/installed" 2>/dev/null)" = "$packages" ] && exit
    echo "Fetching $packages into .toolchains/edge" >&2
    mkdir -p "$home/edge" && echo '{}' >"$home/edge/package.json"
    npm install --prefix "$home/edge" --ignore-scripts --no-audit --no-fund --loglevel error $packages >&2
    echo "$packages" >"$home/edge/installed"
    ;;
  *)
    echo "Unknown tool: $1" >&2
    exit 2
    ;;
esac
