# Dashboards, release archives and the checks of deploy/.

DIST      ?= dist
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

# Expanded once: a commit during the build must not rename the archives.
RELEASE := kafka_txn_exporter-$(VERSION)
ARCHIVES = $(PLATFORMS:%=$(RELEASE)-%.tar.gz)
SHA256   = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)
# These keep their paths, so that the chart's links and the alerts' runbook paths still hold.
SHIPPED  = $(wildcard README.md CHANGELOG.md LICENSE alerts/*.rules.yml alerts/*.tmpl) alerts/alertmanager.yml alerts/prometheus.yml \
           dashboards docs deploy/helm deploy/systemd

.PHONY: dashboards lint-dashboards dist check-deploy

dashboards:
	go run -C tools/dashboards . ../../dashboards

lint-dashboards: $(TOOLS)/golangci-lint $(TOOLS)/promtool
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && go run -C tools/dashboards . "$$fresh" && \
		{ diff -ru dashboards "$$fresh" || { echo 'dashboards/ differs from its generator: run make dashboards' >&2; false; }; }
	cd tools/dashboards && go mod tidy -diff && ../../$(TOOLS)/golangci-lint run && go test -count=1 ./...

dist: $(addprefix $(DIST)/,$(ARCHIVES))
	cd $(DIST) && $(SHA256) $(ARCHIVES) > SHA256SUMS

$(DIST)/$(RELEASE)-%.tar.gz: FORCE
	rm -rf $(@:.tar.gz=) && mkdir -p $(@:.tar.gz=)
	GOOS=$(firstword $(subst _, ,$*)) GOARCH=$(lastword $(subst _, ,$*)) go build $(GO_BUILD) -o $(@:.tar.gz=)/ $(MAIN)
	tar -cf $@ $(SHIPPED) && tar -xf $@ -C $(@:.tar.gz=)
	tar -czf $@ --owner=0 --group=0 --numeric-owner -C $(DIST) $(RELEASE)-$*
	rm -r $(@:.tar.gz=)

# deploy/schema is a module of its own, which keeps Kubernetes' libraries out of the exporter's.
check-deploy: $(TOOLS)/helm $(TOOLS)/promtool $(TOOLS)/amtool
	go test -tags e2e -count=1 -run '$(TESTS)' -v ./deploy
	cd deploy/schema && go mod tidy -diff && go test -count=1 -run '$(TESTS)' -v ./...
