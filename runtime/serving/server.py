"""Running the server until it is told to stop."""

import socket

import uvicorn

from entitype.common.progress import note
from entitype.formats.output.output_format import OutputFormat
from entitype.runtime.serving.access import Access, url_of
from entitype.runtime.serving.app import new_app
from entitype.runtime.serving.batcher import Batcher, Tag
from entitype.runtime.serving.limits import Limits


def run_server(
    tag: Tag, output_format: OutputFormat, listener: socket.socket, access: Access, limits: Limits
) -> None:
    """On TERM or Ctrl-C, uvicorn answers what it has accepted, and then raises the signal again."""
    config = uvicorn.Config(
        new_app(Batcher(tag), output_format, access, limits),
        access_log=False,  # an address may hold text
        log_level="warning",
        http="h11",  # httptools is a little faster, but takes headers of any size
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
    )
    note(f"Serving on {url_of(listener)}. Open it to try a text. Ctrl-C stops.")
    uvicorn.Server(config).run([listener])
