"""Calls Throttle over gRPC, as an internal service would. From the repository's root:

pip install -r examples/python/requirements.txt
mkdir -p target/python
python -m grpc_tools.protoc -I proto --python_out=target/python --pyi_out=target/python \
    --grpc_python_out=target/python proto/snug/options/v1/options.proto proto/snug/throttle/v1/throttle.proto
PYTHONPATH=target/python python examples/python/client.py localhost:50051
"""

import os
import sys
import uuid

import grpc
from snug.throttle.v1 import throttle_pb2 as pb
from snug.throttle.v1 import throttle_pb2_grpc


def main(address: str) -> None:
    # With a headless Service's name as the address, this spreads calls over the replicas.
    channel = grpc.insecure_channel(address, options=[("grpc.lb_policy_name", "round_robin")])
    throttle = throttle_pb2_grpc.ThrottleServiceStub(channel)
    token = [("authorization", f"Bearer {os.environ['SNUG_API_TOKEN']}")]

    plan = pb.Plan(id="trades", limits=pb.Limits(max_requests=2, window_seconds=86400))
    try:
        throttle.CreatePlan(pb.CreatePlanRequest(plan=plan), metadata=token, timeout=2)
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.ALREADY_EXISTS:
            raise

    for _ in range(3):
        # A retry that reuses the key is never charged twice.
        check = pb.CheckRequest(plan_id="trades", subject="user:42", idempotency_key=str(uuid.uuid4()))
        decision: pb.CheckResponse = throttle.Check(check, metadata=token, timeout=2)
        print("allowed" if decision.allowed else "denied", decision.remaining)


if __name__ == "__main__":
    main(sys.argv[1])
