# One image holds both programs: docker build -t lockstock .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
ARG VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/lockstock/lockstock/pkg/version.release=$VERSION" \
    -o /image/usr/local/bin/ ./inventory ./lockd
# lockd's embedded etcd keeps its socket in /tmp. Time zones are in the inventory itself.
RUN mkdir -m 1777 /image/tmp && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /data /data
ENV PATH=/usr/local/bin
USER 65532:65532
WORKDIR /data
EXPOSE 8080 7070
CMD ["inventory", "--help"]
