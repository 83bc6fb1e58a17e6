# From the repository's root: docker build -f deploy/Dockerfile -t snug:0.1.0 .

FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --profile dist --locked --bin snug && mkdir /data

# It has glibc and root certificates, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/dist/snug /usr/local/bin/snug
COPY --from=build --chown=65532:65532 /data /data
ENV SNUG_HTTP_ADDR=0.0.0.0:4000 SNUG_GRPC_ADDR=0.0.0.0:50051 SNUG_OPS_ADDR=0.0.0.0:9464 SNUG_DATA_DIR=/data
USER 65532:65532
EXPOSE 4000 50051 9464
ENTRYPOINT ["/usr/local/bin/snug"]
CMD ["serve"]
