"""Where Snug is, and how a socket to it is opened."""

# Python would load this during the first connection, on that check's time.
import encodings.idna  # noqa: F401
import socket
import ssl
from base64 import b64encode
from contextlib import closing
from http.client import HTTPConnection, HTTPSConnection
from ipaddress import ip_address
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi


class Route:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(f"Snug's URL must be like http://host:port, not {url!r}")
        self._is_tls = parts.scheme == "https"
        self._address = (parts.hostname, parts.port or (443 if self._is_tls else 80))
        host = parts.netloc.rpartition("@")[2]
        self._proxy = None if _is_loopback(parts.hostname) else _proxy_for(parts.scheme, host)
        self.prefix = parts.path.rstrip("/")
        """What goes before each call's path."""
        self.headers = {"host": host}
        if self._proxy and not self._is_tls:
            self.prefix = f"http://{host}{self.prefix}"
            self.headers |= _credentials(self._proxy)

    def tls_context(self) -> ssl.SSLContext | None:
        if not self._is_tls:
            return None
        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())
        return context

    def open(self, tls: ssl.SSLContext | None, seconds: float) -> socket.socket:
        host, port = (self._proxy.hostname or "", self._proxy.port or 80) if self._proxy else self._address
        opener = (
            HTTPSConnection(host, port, timeout=seconds, context=tls) if tls else HTTPConnection(host, port, seconds)
        )
        if self._proxy and tls:
            opener.set_tunnel(*self._address, _credentials(self._proxy))
        with closing(opener):
            opener.connect()
            opened: socket.socket = opener.sock
            opener.sock = None
        return opened


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _proxy_for(scheme: str, host: str) -> SplitResult | None:
    proxies = getproxies()
    url = proxies.get(scheme) or proxies.get("all")
    if not url or proxy_bypass(host):
        return None
    proxy = urlsplit(url if "://" in url else f"http://{url}")
    if proxy.scheme != "http" or not proxy.hostname:
        raise ValueError(f"a proxy to Snug must be like http://host:port: change it, or add {host} to NO_PROXY")
    return proxy


def _credentials(proxy: SplitResult) -> dict[str, str]:
    if proxy.username is None:
        return {}
    pair = unquote(f"{proxy.username}:{proxy.password or ''}")
    return {"proxy-authorization": f"Basic {b64encode(pair.encode()).decode()}"}
