GO_BUILD = go build -trimpath -ldflags '-s -w'

.PHONY: build run test lint generate bench cuda wheel dist metis clean

build: metis ## put coordinator, worker and predict in bin/
	$(GO_BUILD) -o bin/ ./cmd/coordinator
	CGO_ENABLED=0 $(GO_BUILD) -tags nethttpomithttp2 -o bin/ ./cmd/worker
	scripts/build-predict bin/

run: build ## train on the synthetic demo graph
	bin/coordinator --k 10

test: metis ## tests on real graphs skip unless KERF_DATA_DIR is set
	go test ./...

lint: metis
	scripts/lint

generate: ## write the assembly kernels and the example tables again
	go generate ./...

bench: build ## Kerf beside DGL and PyG; ROWS='gcn memory' picks rows
	scripts/debian-packages python3 iproute2
	python3 scripts/bench/bench.py $(ROWS)

cuda: ## bin/worker-cuda; see docs/gpu.md
	scripts/cuda/build -o bin/

wheel: metis ## the Python package in dist/
	scripts/release-folder .cache/release
	scripts/wheel .cache/release "$$(git describe --tags --always)" dist

dist: metis ## release archives in dist/
	scripts/dist

metis:
	@printf '#include <metis.h>\nint main(void) { return 0; }' | $$(go env CC) -x c - -lmetis -lm -o /dev/null 2>/dev/null \
		|| scripts/debian-packages gcc libc6-dev libmetis-dev

clean:
	rm -rf bin dist
