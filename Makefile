.PHONY: demo build plugins peers lint test fuzz breaks runaways soak bench clean agent bwrap rust go nodes chromium edge nats
.DEFAULT_GOAL := build

TOOLS := $(CURDIR)/.toolchains
export PATH := $(TOOLS)/rust/bin:$(TOOLS)/go/bin:$(TOOLS)/bwrap/bin:$(TOOLS)/nats/bin:$(PATH)
# Node 26 has JSPI, so every placement runs on it. The tests start the older versions themselves.
NEWEST := PATH="$(TOOLS)/node26/bin:$(PATH)"

PLUGINS := $(patsubst %/manifest.yaml,%/plugin.wasm,$(wildcard plugins/*/manifest.yaml test/plugins/*/manifest.yaml examples/*/manifest.yaml))
GO_MODULES := $(dir $(wildcard sdk-go/go.mod plugins/*/go.mod test/plugins/*/go.mod test/peers/*/go.mod))
sources = $(shell find $(wildcard $(1)) /dev/null -type f ! -name '*.wasm' ! -path '*/target/*' ! -path '*/node_modules/*')
language = $(if $(wildcard $(1)/Cargo.toml),rust,$(if $(wildcard $(1)/go.mod),go,ts))

node_modules/.package-lock.json:
	npm ci --ignore-scripts --no-audit --no-fund

build: node_modules/.package-lock.json
	npm run --silent build

rust go bwrap edge:
	@scripts/toolchain.sh $@

chromium: node_modules/.package-lock.json
	@scripts/toolchain.sh $@

nats: go
	@scripts/toolchain.sh $@

nodes:
	@for version in 20 22 24 26; do scripts/toolchain.sh node$$version || exit; done

.PHONY: ts
ts:

.SECONDEXPANSION:
%/plugin.wasm: $$(call sources,$$* sdk-$$(call language,$$*)) | build $$(call language,$$*)
	node dist/host/cli/main.js build $*

plugins: $(PLUGINS)

# The plugins that travel in the package. They need only Node.
agent: $(patsubst %,plugins/%/plugin.wasm,loop files run_js web memory notes) | build

# Extism plugins and WIT components that know nothing of Mortise, for the benchmarks and the tests of compatibility.
PEERS := $(addsuffix peer.wasm,$(wildcard test/peers/*/))
cargo_peer = cargo build --quiet --locked --release --target wasm32-unknown-unknown --package $(1)
cargo_output = $(or $(CARGO_TARGET_DIR),target)/wasm32-unknown-unknown/release/$(subst -,_,$(1)).wasm

test/peers/%/peer.wasm: $$(call sources,test/peers/$$*) | rust
	$(call cargo_peer,$*)
	cp $(call cargo_output,$*) $@

test/peers/extism-go/peer.wasm: $(call sources,test/peers/extism-go) | go
	GOOS=wasip1 GOARCH=wasm go -C $(@D) build -buildmode=c-shared -buildvcs=false -ldflags=-s -o $(@F)

test/peers/wit-rust/peer.wasm: $(call sources,test/peers/wit-rust) test/peers/types.wit | build rust
	$(call cargo_peer,wit-rust)
	node test/peers/componentize.js $(call cargo_output,wit-rust) $@

test/peers/wit-js/peer.wasm: test/peers/wit-js/index.js test/peers/types.wit | build
	node test/peers/componentize.js $< $@

peers: $(PEERS)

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

test: lint plugins bwrap peers nodes chromium edge nats
	$(NEWEST) npx vitest run

fuzz: build nodes
	$(NEWEST) node dist/host/cli/main.js fuzz --isolation --runs $(or $(RUNS),1000000) $(if $(SEED),--seed $(SEED))

breaks: build nodes
	$(NEWEST) node --no-warnings test/fuzz/find-breaks.ts

runaways: build nodes
	$(NEWEST) node --no-warnings test/fuzz/runaways.ts

soak: build nodes $(patsubst %,test/plugins/probe-%/plugin.wasm,rust go ts)
	$(NEWEST) node --expose-gc --no-warnings test/fuzz/soak.ts

bench: build plugins peers nodes chromium edge nats
	@for file in test/bench/$(or $(ONLY),*).bench.ts; do $(NEWEST) node --expose-gc --no-warnings $$file || exit; done

clean:
	rm -rf dist target $(PLUGINS) $(PEERS)
