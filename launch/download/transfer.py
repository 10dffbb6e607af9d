"""HTTP transfers that resume where they stopped."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from importlib.metadata import version
from io import SEEK_END, BytesIO
from typing import BinaryIO

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError, ProtocolError

from entitype.common.errors import EntitypeError
from entitype.common.progress import warn

MEGABYTE = 1 << 20
_LONGEST_PAUSE_SECONDS = 300
_TRANSIENT = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)}


class RefusedError(EntitypeError):
    """The server will not give a file."""


class MissingError(EntitypeError):
    """The server has no such file."""


class _AnnouncedRetry(Retry):
    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        last = self.history[-1]
        warn(f"{last.url}: {last.error or last.status}. Trying again.")
        try:
            super().sleep(response)
        except InvalidHeader:
            super().sleep()


@dataclass(frozen=True)
class Downloader:
    """Gives up after `retries` failures in a row that brought no new byte."""

    retries: int
    contact: str | None
    timeout_seconds: float = 60

    def text(self, url: str) -> str:
        buffer = BytesIO()
        self.append(url, buffer)
        return buffer.getvalue().decode(errors="replace")

    def size(self, url: str) -> int:
        with self._request("HEAD", url, self._retry()) as response:
            if response.headers.get("Content-Length", "").isdecimal():
                return int(response.headers["Content-Length"])
        raise EntitypeError(f"The server does not tell the size of {url}. Try another --mirror.")

    def append(
        self,
        url: str,
        file: BinaryIO,
        *,
        start: int = 0,
        size: int = 0,
        report: Callable[[int], None] = lambda _: None,
    ) -> None:
        """Complete the copy of `url` that begins at `start` in `file`, reporting new bytes."""
        retry = self._retry()
        while True:
            before = end = file.seek(0, SEEK_END)
            with self._request("GET", url, retry, first=end - start) as response:
                if response.status != HTTPStatus.PARTIAL_CONTENT:
                    file.seek(start)
                try:
                    while block := response.read1(MEGABYTE):
                        file.write(block)
                        file.flush()
                        report(max(file.tell() - end, 0))
                        end = max(file.tell(), end)
                    if end < start + size:
                        raise ProtocolError("the connection closed early")
                    return
                except HTTPError as error:
                    if end > before:
                        retry = self._retry()
                    else:
                        retry = (response.retries or retry).increment("GET", url, error=error)
                        retry.sleep()

    def _retry(self) -> Retry:
        return _AnnouncedRetry(
            self.retries,
            status_forcelist=_TRANSIENT,
            raise_on_status=False,
            backoff_factor=1,
            backoff_max=_LONGEST_PAUSE_SECONDS,
            retry_after_max=_LONGEST_PAUSE_SECONDS,
        )

    @contextmanager
    def _request(
        self, method: str, url: str, retry: Retry, first: int = 0
    ) -> Iterator[BaseHTTPResponse]:
        agent = f"entitype/{version('entitype')}" + (f" ({self.contact})" if self.contact else "")
        headers = {"User-Agent": agent, "Accept-Encoding": "identity"}
        if first:
            headers["Range"] = f"bytes={first}-"
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            try:
                with session.request(
                    method,
                    url,
                    headers=headers,
                    stream=True,
                    timeout=self.timeout_seconds,
                    # A site's private CA is in the system's store, not in that of requests.
                    verify=ssl.get_default_verify_paths().cafile or True,
                ) as response:
                    if not response.ok:
                        raise self._failure(url, response)
                    yield response.raw
            except (requests.RequestException, MaxRetryError) as error:
                cause = error.args[0] if isinstance(error, requests.ConnectionError) else error
                raise EntitypeError(_gave_up(url, getattr(cause, "reason", cause))) from None

    def _failure(self, url: str, response: requests.Response) -> EntitypeError:
        status, advice = response.status_code, ""
        if status in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS) and not self.contact:
            advice = " Wikimedia asks for a way to reach you: give --contact EMAIL."
        reason = f"{status} {response.reason}"
        if status in _TRANSIENT:
            return EntitypeError(_gave_up(url, reason) + advice)
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            return MissingError(f"There is no {url}. Try later, or another --mirror.")
        return RefusedError(f"{url} was refused ({reason}).{advice or ' Try another --mirror.'}")


def _gave_up(url: str, reason: object) -> str:
    return (
        f"Could not fetch {url} ({reason}). Check the network and run the same command again: "
        "it goes on where it stopped."
    )
