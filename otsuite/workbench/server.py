"""The HTTP server: static files, and one route that dispatches to `Api`."""

import json
import mimetypes
import secrets
import socket
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from otio import InputError
from otio.text import use_shell_options
from otsuite.workbench.api import Api
from otsuite.workbench.errors import USER_ERRORS
from otsuite.workbench.jobs import JobRunner
from otsuite.workbench.security import LOOPBACK_ADDRESS, AccessControl
from otsuite.workbench.store import WorkspaceStore
from otsuite.workbench.workspace import ConflictError

MAX_UPLOAD_BYTES = 200_000_000
STATIC_DIRECTORY = Path(__file__).with_name("static")
_SHUTDOWN_TIMEOUT_SECONDS = 1


class WorkbenchServer:
    """A server whose socket is listening from construction, so that `url` can be opened at once.

    Args:
        directory: The directory of saved workspaces.
        port: The port on the loopback address; 0 for any free one.
    """

    def __init__(self, directory: Path, port: int = 0) -> None:
        if not (STATIC_DIRECTORY / "vendor").is_dir():
            raise InputError("The grid library is missing. Install otsuite again with pip.")
        self.store = WorkspaceStore(directory)
        self.runner = JobRunner()
        self._api = Api(self.store, self.runner, self.stop)
        try:
            self._socket = socket.create_server((LOOPBACK_ADDRESS, port))
        except OSError as error:
            message = f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            raise InputError(message) from None
        # Accepted sockets inherit this. Without it, each response waits for a delayed ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token, port = secrets.token_urlsafe(24), self._socket.getsockname()[1]
        self.url = f"http://{LOOPBACK_ADDRESS}:{port}/{token}/"
        mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say text/plain
        routes = [
            Route(f"/{token}/api/{{name}}", self._handle_call, methods=["POST"]),
            Mount(f"/{token}", StaticFiles(directory=STATIC_DIRECTORY, html=True)),
        ]
        config = uvicorn.Config(
            AccessControl(Starlette(routes=routes), token, port),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop` is called or a signal arrives, then end the workers."""
        try:
            self._server.run([self._socket])
        finally:
            self.runner.pool.kill_workers()
            self._socket.close()

    def stop(self) -> None:
        self._server.should_exit = True

    async def _handle_call(self, request: Request) -> Response:
        """Call a method of `Api`, with a JSON object or with a query and an uploaded `content`."""
        name = request.path_params["name"]
        if name.startswith("_") or name not in vars(Api):
            raise HTTPException(404)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_UPLOAD_BYTES:
                limit = f"{MAX_UPLOAD_BYTES / 1e6:g} MB"
                message = f"An upload is limited to {limit}. Open the file with otsuite serve FILE."
                return _build_response({"error": message}, 413)

        def call_method() -> Any:
            if request.query_params:
                arguments: Mapping[str, Any] = {**request.query_params, "content": bytes(body)}
            else:
                arguments = json.loads(body or "{}")
            return getattr(self._api, name)(**arguments)

        return await run_in_threadpool(_respond_with_outcome, call_method)


def _respond_with_outcome(call: Callable[[], Any]) -> Response:
    try:
        with use_shell_options():
            return _build_response(call())
    except ConflictError as error:
        return _build_response({"error": str(error)}, 409)
    except USER_ERRORS as error:
        message = error.reason if isinstance(error, InputError) else str(error)
        return _build_response({"error": message}, 422)
    except Exception as error:
        traceback.print_exc()
        return _build_response({"error": f"The request failed: {error!r}"}, 500)


def _build_response(data: Any, status_code: int = 200) -> Response:
    """Encode as ASCII, which unlike `JSONResponse` accepts a lone surrogate in a label."""
    return Response(json.dumps(data), status_code, media_type="application/json")
