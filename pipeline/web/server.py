"""The application, and running it."""

import mimetypes
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from ..support.errors import UserError
from ..support.outputs import printable
from .api import api_routes
from .guard import Access, Guard
from .routes import page_routes
from .workspace import Workspace

STATIC = Path(__file__).with_name("static")
mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, which breaks modules


def make_server(workspace: Workspace, access: Access) -> uvicorn.Server:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        try:
            yield
        finally:
            workspace.adaptation.stop()

    # FastAPI's own pages of documentation load their scripts from other hosts.
    app = FastAPI(title="dgcc", version="1", docs_url=None, redoc_url=None, lifespan=lifespan)
    for kind in (UserError, OSError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    app.include_router(api_routes(workspace))
    app.include_router(page_routes(workspace))
    app.get("/docs", include_in_schema=False)(lambda: FileResponse(STATIC / "docs.html"))
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return uvicorn.Server(uvicorn.Config(Guard(app, access), ws="none", log_level="warning"))


def run(workspace: Workspace, access: Access, host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(
            f"cannot listen: {error.strerror}. Choose another --port or --host."
        ) from error
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
    address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
    login = f"?{urlencode({'token': access.token})}" if access.token else ""
    zoning = workspace.zoning
    lines = (
        f"Open {address}{login}",
        f"Photos and labels are saved in {workspace.album.folder}",
        f"Zones {'are' if zoning.zones else 'that you draw will be'} in {zoning.path}",
        "Stop with Ctrl-C.",
    )
    print(*map(printable, lines), sep="\n", flush=True)
    with listener, suppress(KeyboardInterrupt):
        make_server(workspace, access).run([listener])


def _explain(_: Request, error: Exception) -> Response:
    """The page sends a change again after a fault of the disk, and drops one that is refused."""
    cause = str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    return JSONResponse({"detail": printable(cause)}, 500 if isinstance(error, OSError) else 422)
