FROM --platform=$BUILDPLATFORM golang:1.27 AS build
# The image's Go may be older than go.mod asks for.
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=unknown REVISION=unknown
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION="$VERSION" REVISION="$REVISION"

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/kafka_txn_exporter /bin/
# Numeric, so that Kubernetes can verify runAsNonRoot.
USER 65534:65534
EXPOSE 10078
ENTRYPOINT ["/bin/kafka_txn_exporter"]
