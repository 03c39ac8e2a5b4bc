"""The server's options."""

import ipaddress
from dataclasses import dataclass

from salton.errors import InputError
from salton.types.options import option

_MIN_TOKEN_LENGTH = 16


@dataclass(frozen=True)
class ServeOptions:
    host: str = option("127.0.0.1", "The address to listen on. Any but loopback needs a token.")
    port: int = option(8000, "0 picks a free one.", ge=0, le=65535)
    token: str | None = option(None, "The secret that requests must bring. Default: SALTON_TOKEN.")
    writable: bool = option(False, "Let requests change documents. Needs a token.")
    allow_host: tuple[str, ...] = option((), "Also answer to this host name, as behind a proxy.")
    rerank: bool = option(False, "Load the reranker, so that requests can use it.")
    workers: int | None = option(
        None, "Processes. Default: one for each core, up to 8.", ge=1, le=256
    )
    queue: int = option(256, "Requests that a process holds at once.", ge=1)
    time_limit: float = option(
        30.0,
        "Seconds that a search may take. Evaluations and the like get 20 times that.",
        ge=0.01,
    )

    def __post_init__(self) -> None:
        token = self.token
        if token is not None and not (len(token) >= _MIN_TOKEN_LENGTH and _fits_header(token)):
            raise InputError(
                f"a token is at least {_MIN_TOKEN_LENGTH} ASCII characters, without spaces; "
                'make one with: python -c "import secrets; print(secrets.token_urlsafe())"'
            )
        exposures = {
            f"listening on {self.host or 'every address'}": not is_loopback(self.host),
            "--writable": self.writable,
        }
        for exposure in filter(exposures.get, exposures if token is None else ()):
            raise InputError(f"{exposure} needs a token; set SALTON_TOKEN, or give --token")


def is_loopback(host: str) -> bool:
    address = address_in(host)
    return address.is_loopback if address else host == "localhost"


def address_in(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _fits_header(token: str) -> bool:
    return token.isascii() and token.isprintable() and " " not in token
