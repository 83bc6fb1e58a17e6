"""Finds a request's caller, behind any proxies."""

import re
from collections.abc import Iterable, Mapping
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any, TypeAlias

Address: TypeAlias = IPv4Address | IPv6Address

# Where middleware leaves its own list, for a subject function that calls `by_address`.
PROXIES_KEY = "snug.trusted_proxies"

_WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([^:]*):\d+")


class Proxies:
    def __init__(self, trusted: Iterable[str]) -> None:
        if isinstance(trusted, str):
            raise TypeError("trusted_proxies must be a list of addresses, networks or 'unix', and not one str")
        names = list(trusted)
        self._has_unix = "unix" in names
        self._networks = [ip_network(name, strict=False) for name in names if name != "unix"]

    def __contains__(self, address: Address | None) -> bool:
        return self._has_unix if address is None else any(address in network for network in self._networks)


_LOOPBACK = ["127.0.0.0/8", "::1"]
_PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"]
_SHARED = ["100.64.0.0/10"]
_LINK_LOCAL = ["169.254.0.0/16", "fe80::/10"]
DEFAULT_PROXIES = Proxies(["unix", *_LOOPBACK, *_PRIVATE, *_SHARED, *_LINK_LOCAL])


def by_address(request: Mapping[str, Any], trusted_proxies: Iterable[str] | None = None) -> str:
    """The caller's address, or an IPv6 one's /64, or `unknown`.

    Args:
        request: An ASGI scope, or a WSGI environ.
        trusted_proxies: Addresses, networks and `unix`, whose `X-Forwarded-For` is believed. Defaults to the
            middleware's, or else to a Unix socket and the loopback, private, shared and link-local addresses.
    """
    proxies = request.get(PROXIES_KEY, DEFAULT_PROXIES) if trusted_proxies is None else Proxies(trusted_proxies)
    peer, forwarded_for = _hops(request)
    caller = _parse(peer)
    for entry in reversed(forwarded_for.split(",")):
        if caller not in proxies or (earlier := _parse(entry)) is None:
            break
        caller = earlier
    if isinstance(caller, IPv6Address):
        return str(IPv6Network((int(caller), 64), strict=False))
    return "unknown" if caller is None else str(caller)


def _hops(request: Mapping[str, Any]) -> tuple[str, str]:
    if "REQUEST_METHOD" in request:
        return request.get("REMOTE_ADDR") or "", request.get("HTTP_X_FORWARDED_FOR", "")
    lines = [value.decode("latin-1") for name, value in request["headers"] if name == b"x-forwarded-for"]
    return (request.get("client") or [""])[0] or "", ",".join(lines)


def _parse(text: str) -> Address | None:
    text = text.strip()
    if with_port := _WITH_PORT.fullmatch(text):
        text = with_port[1] or with_port[2] or ""
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address
