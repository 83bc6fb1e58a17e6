# From the repository's root: docker build -f deploy/Dockerfile -t snug:0.2.0 .

ARG BUILD_BASE=rust:1.95-slim-bookworm
# It has glibc and root certificates, and no shell.
ARG RUN_BASE=gcr.io/distroless/cc-debian12:nonroot

FROM $BUILD_BASE AS build
ARG PROFILE=dist
WORKDIR /src
COPY . .
RUN cargo install --locked --profile "$PROFILE" --path . --root /out && mkdir /data

FROM $RUN_BASE
COPY --from=build /out/bin/snug /usr/local/bin/snug
COPY --from=build --chown=65532:65532 /data /data
ENV SNUG_HTTP_ADDR=0.0.0.0:4000 SNUG_GRPC_ADDR=0.0.0.0:50051 SNUG_OPS_ADDR=0.0.0.0:9464 SNUG_DATA_DIR=/data
USER 65532:65532
EXPOSE 4000 50051 9464
ENTRYPOINT ["/usr/local/bin/snug"]
CMD ["serve"]
