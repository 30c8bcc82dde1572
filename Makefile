.PHONY: demo build plugins peers lint test bench clean rust go nodes chromium
.DEFAULT_GOAL := build

TOOLS := $(CURDIR)/.toolchains
export PATH := $(TOOLS)/rust/bin:$(TOOLS)/go/bin:$(PATH)
# Node 26 has JSPI, so every placement runs on it. The tests start the older versions themselves.
NEWEST := PATH="$(TOOLS)/node26/bin:$(PATH)"

PLUGINS := $(patsubst %/manifest.yaml,%/plugin.wasm,$(wildcard plugins/*/manifest.yaml test/plugins/*/manifest.yaml examples/*/manifest.yaml))
GO_MODULES := $(dir $(wildcard sdk-go/go.mod plugins/*/go.mod test/plugins/*/go.mod))
sources = $(shell find $(wildcard $(1)) /dev/null -type f ! -name '*.wasm' ! -path '*/target/*' ! -path '*/node_modules/*')
language = $(if $(wildcard $(1)/Cargo.toml),rust,$(if $(wildcard $(1)/go.mod),go,ts))

node_modules/.package-lock.json:
	npm ci --ignore-scripts --no-audit --no-fund

build: node_modules/.package-lock.json
	npm run --silent build

rust go:
	@scripts/toolchain.sh $@

chromium: node_modules/.package-lock.json
	@scripts/toolchain.sh $@

nodes:
	@for version in 20 22 24 26; do scripts/toolchain.sh node$$version || exit; done

.PHONY: ts
ts:

.SECONDEXPANSION:
%/plugin.wasm: $$(call sources,$$* sdk-$$(call language,$$*)) | build $$(call language,$$*)
	node dist/host/cli/main.js build $*

plugins: $(PLUGINS)

# Plugins for Extism, which the benchmarks and the tests of compatibility run.
test/peers/%/peer.wasm: $$(call sources,test/peers/$$*) | rust
	cargo build --quiet --locked --release --target wasm32-unknown-unknown --package $*
	cp $(or $(CARGO_TARGET_DIR),target)/wasm32-unknown-unknown/release/$(subst -,_,$*).wasm $@

peers: $(patsubst %/Cargo.toml,%/peer.wasm,$(wildcard test/peers/*/Cargo.toml))

# The demo needs only Node. It adds the Rust and Go plugins where their toolchains are installed.
installed = $(shell PATH="$(PATH)" sh -c 'command -v $(1)')
demo: $(addsuffix /plugin.wasm,plugins/calculator plugins/audit_sink examples/stranger \
		$(if $(call installed,cargo),plugins/markdown) $(if $(call installed,go),plugins/jq)) | build
	@node examples/demo.js

lint: build rust go
	npm run --silent lint
	cargo fmt --all --check
	cargo clippy --quiet --locked --workspace --target wasm32-unknown-unknown -- -D warnings
	@! gofmt -l $(GO_MODULES) | sed 's/$$/ needs gofmt/' | grep .
	@for module in $(GO_MODULES); do GOOS=wasip1 GOARCH=wasm go -C $$module vet ./... || exit; done

test: lint plugins nodes chromium
	$(NEWEST) npx vitest run

bench: build plugins peers nodes
	@for file in test/bench/$(or $(ONLY),*).bench.ts; do $(NEWEST) node --expose-gc --no-warnings $$file || exit; done

clean:
	rm -rf dist target $(PLUGINS)
