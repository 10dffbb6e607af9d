"""Where the server listens, and whom it answers."""

import errno
import os
import re
import socket
from ipaddress import ip_address
from typing import NamedTuple, Self

from entitype.common.errors import InputError

TOKEN_VARIABLE = "ENTITYPE_TOKEN"


class Access(NamedTuple):
    """The address to listen on, the allowed Host headers, and the bearer token if any.

    On loopback only this machine's names are allowed, which stops DNS rebinding by a web page.
    """

    address: str
    hosts: list[str]
    token: str

    @classmethod
    def of(cls, host: str, *, without_token: bool) -> Self:
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", token):
            raise InputError(f"{TOKEN_VARIABLE} must be ASCII without spaces, to fit in a header.")
        try:
            found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except (socket.gaierror, UnicodeError):
            raise InputError(
                f"--host {host} is unknown. Give an address, like 127.0.0.1."
            ) from None
        address = str(min(found)[4][0])  # IPv4 first
        if ip_address(address).is_loopback:
            return cls(address, ["localhost", "127.0.0.1", "[::1]", address, host], token)
        if not (token or without_token):
            raise InputError(
                f"--host {host} lets other machines use this tagger. Set {TOKEN_VARIABLE} to a "
                "secret that they must send, or pass --without-token."
            )
        return cls(address, ["*"], token)

    def listen(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.address else socket.AF_INET
        try:
            listener = socket.create_server((self.address, port), family=family)
        except OSError as error:
            flag = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
            raise InputError(
                f"Port {port} of {self.address} cannot be used "
                f"({os.strerror(error.errno or 0)}). Choose another {flag}."
            ) from None
        # Its connections inherit this. Without it, each answer's body waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return listener


def url_of(listener: socket.socket) -> str:
    address, port = listener.getsockname()[:2]
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
