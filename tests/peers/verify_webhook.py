"""Verifies a delivery with the Standard Webhooks project's library, and prints its payload."""

import json
import sys

from standardwebhooks import Webhook


def main(secret: str, headers: str, body: str) -> None:
    print(json.dumps(Webhook(secret).verify(body, json.loads(headers))))


if __name__ == "__main__":
    main(*sys.argv[1:])
