FROM --platform=$BUILDPLATFORM node:24-slim AS console
WORKDIR /src
COPY api/typescript/package*.json api/typescript/
COPY console/package*.json console/
RUN npm ci --prefix api/typescript && npm ci --prefix console
COPY api/openapi api/openapi
COPY api/typescript api/typescript
COPY console console
RUN cd console && npm run generate && npm run build

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=console /src/internal/server/console/files/dist internal/server/console/files/dist
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/fleetgate/fleetgate/internal/cli.version=$VERSION" \
    -o /fleetgate ./cmd/fleetgate

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /fleetgate /fleetgate
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080 9090
ENTRYPOINT ["/fleetgate"]
