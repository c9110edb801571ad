VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
REVISION ?= $(shell git rev-parse HEAD 2>/dev/null || echo unknown)
STAMP    := github.com/prometheus/common/version
GO_BUILD := -ldflags '-s -w -X $(STAMP).Version=$(VERSION) -X $(STAMP).Revision=$(REVISION)'
MAIN     := ./cmd/kafka_txn_exporter
TOOLS    := bin/tools
ALL_TOOLS := $(addprefix $(TOOLS)/,promtool prometheus amtool alertmanager vmalert victoria-metrics golangci-lint helm)

# The tests are compiled as the release is, so that the two share Go's build cache.
export CGO_ENABLED := 0
override export GOFLAGS := $(or $(GOFLAGS),$(shell go env GOFLAGS)) -trimpath

# TESTS narrows e2e, drill and bench to the tests that match.
TESTS ?= .

.PHONY: build install demo test test-race e2e e2e-versions drill bench lint clean FORCE

build: bin/kafka_txn_exporter

bin/kafka_txn_exporter: FORCE
	go build $(GO_BUILD) -o $@ $(MAIN)

install:
	go install $(GO_BUILD) $(MAIN)

demo: build
	go build -o bin/demo ./cmd/demo
	bin/demo bin/kafka_txn_exporter

# The tools come first, so that building them does not count towards a test's timeout.
test: $(TOOLS)/promtool $(TOOLS)/amtool
	go test -count=1 ./...

# The race detector needs a C compiler. It would take minutes over the diagnosis, which has no goroutines:
# a few of its histories are run for the probe's.
test-race: CGO_ENABLED := 1
test-race:
	go test -race -count=1 -skip Tables ./cmd/... ./collector ./internal/connection ./internal/engine ./internal/kafka ./internal/probe
	go test -race -count=1 -run NoLive ./internal/diagnosis -histories 100

# These test the build that is shipped, unless EXPORTER names another.
e2e drill bench: export EXPORTER ?= $(CURDIR)/bin/kafka_txn_exporter

e2e: build
	go test -tags e2e -count=1 -timeout 20m -parallel 5 -run '$(TESTS)' -v ./e2e

e2e-versions:
	KAFKA_VERSION=3.9.2 $(MAKE) e2e TESTS='TestOneNode|TestThreeNodes|TestStateLog|TestOffsetProbe'
	KAFKA_VERSION=2.8.2 $(MAKE) e2e TESTS=TestOffsetProbe

# The short drills. The long ones are TESTS=Latency, Clients, Applications, LastEpoch, Soak, SlowIntervals, Vmalert, WrongClock,
# RuleCost, SeveralClusters and DirtyReaders. Clients, Applications, Soak and DirtyReaders need Python with pip.
# They give every rule an extra label, unless PLAIN_RULES=1.
drill: TESTS = Field
drill: build $(TOOLS)/prometheus $(TOOLS)/alertmanager
	go test -tags drill -count=1 -timeout 60m -parallel 50 -run '$(TESTS)' -v ./drill

# KMINION and KAFKA_EXPORTER may name the binaries of peers to compare with.
bench: build
	go test -tags bench -count=1 -timeout 90m -run '$(TESTS)' -v ./bench

# golangci-lint also checks types and runs go vet, under every build tag.
lint: $(TOOLS)/golangci-lint
	go mod tidy -diff
	$(TOOLS)/golangci-lint run
	cd deploy/schema && ../../$(TOOLS)/golangci-lint run

clean:
	rm -rf bin dist

# Each tool is pinned by a module of its own under tools/.
$(TOOLS)/promtool $(TOOLS)/prometheus: tools/prometheus/go.mod
$(TOOLS)/amtool $(TOOLS)/alertmanager: tools/alertmanager/go.mod
$(TOOLS)/vmalert $(TOOLS)/victoria-metrics: tools/victoriametrics/go.mod
$(TOOLS)/golangci-lint: tools/golangci-lint/go.mod
$(TOOLS)/helm: tools/helm/go.mod
# The flags shorten the build. Half of Prometheus' code finds targets in clouds, which no test does.
$(ALL_TOOLS):
	cd $(<D) && GOGC=400 go build -tags remove_all_sd -gcflags all=-dwarf=false -ldflags '-s -w' -o ../../$@ $$(go list tool | grep '/$(@F)$$')

include packaging.mk
