# shellcheck shell=bash
# Starts the built server on free ports, with a scratch folder, until the script that sources this from the root ends.
binary=$(realpath "${SNUG_BIN:-target/debug/snug}")
scratch=$(mktemp -d)
trap '{ kill -CONT $(jobs -p); kill $(jobs -p); } 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT

free_port() { python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'; }
snug() { SNUG_DATA_DIR="$scratch/data" "$binary" "$@"; }

rest=127.0.0.1:$(free_port) grpc=127.0.0.1:$(free_port)
env -i SNUG_DATA_DIR="$scratch/data" SNUG_HTTP_ADDR="$rest" SNUG_GRPC_ADDR="$grpc" SNUG_OPS_ADDR=127.0.0.1:0 \
    "$binary" serve >/dev/null 2>&1 &
export SNUG_API_URL="http://$rest" SNUG_GRPC_URL="http://$grpc" no_proxy=127.0.0.1
curl --silent --retry 30 --retry-delay 1 --retry-connrefused --output /dev/null "$SNUG_API_URL/openapi.json"
