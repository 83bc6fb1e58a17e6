"""Sends one request, given as JSON, with Envoy's own message definitions. Prints the reply or the status."""

import json
import sys

import grpc
from envoy.service.ratelimit.v3 import rls_pb2, rls_pb2_grpc
from google.protobuf import json_format


def main(address: str, token: str, request: str) -> None:
    service = rls_pb2_grpc.RateLimitServiceStub(grpc.insecure_channel(address))
    message = json_format.Parse(request, rls_pb2.RateLimitRequest())
    try:
        reply = service.ShouldRateLimit(message, metadata=[("authorization", f"Bearer {token}")], timeout=10)
        print(json_format.MessageToJson(reply, preserving_proto_field_name=True))
    except grpc.RpcError as error:
        print(json.dumps({"error": error.code().name}))


if __name__ == "__main__":
    main(*sys.argv[1:])
