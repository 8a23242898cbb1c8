"""Runs the server until it is told to stop, and lets file work finish."""

import gc
import socket
import sys
import threading

import uvicorn

from ...findings.hotspots import hotspots
from ...graph.errors import Code, ExciseError
from ...graph.model import Dependency, Images, Node, NodeKind, Rows
from ...graph.topology.impact import Impact
from ...graph.topology.index import Index
from ...graph.workspace import Workspace
from ...resolvers.root import build_schema
from ..service import Service
from .application import create_application
from .background import Background
from .logs import log_as_json


def claim_port(host: str, port: int) -> socket.socket:
    """Bound but not listening, so a port in use shows at once, and nothing answers before the first scan is done."""
    claimed = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    claimed.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        claimed.bind((host, port))
    except OSError as error:
        claimed.close()
        raise ExciseError(Code.UNAVAILABLE, f"Cannot listen on {host} port {port}: {error.strerror}.") from None
    return claimed


def _compile_walks() -> None:
    """Walks a tiny graph, so that numba has loaded or compiled each walk before a request needs it."""
    nodes = [Node(id_, NodeKind.FILE, id_) for id_ in "abcd"]
    diamond = [Dependency(source, target) for source, target in ("ba", "ca", "db", "dc")]
    index = Index(always_compile=True).successor(Images(Rows(), Rows(nodes, diamond)))
    impact = Impact(index, ["a"])
    impact.chains(impact.affected())
    hotspots(index, len(nodes))


def run_server(service: Service, workspace: Workspace, claimed: socket.socket) -> None:
    """`workspace` is the default one, and is already up to date."""
    log_as_json()
    threading.Thread(target=_compile_walks, daemon=True).start()
    workspace.view()
    build_schema()
    # Otherwise each full collection walks the ids of a million nodes, in the middle of some request.
    gc.freeze()
    # A small request waits this long for the interpreter each time that a scan is holding it.
    sys.setswitchinterval(0.001)
    background = Background(service)
    background.attend(workspace, is_fresh=True)
    background.start_scheduler()
    config = uvicorn.Config(
        create_application(service, background, workspace.name),
        workers=1,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=10,
        ws_max_size=2**16,
    )
    try:
        uvicorn.Server(config).run([claimed])
    finally:
        background.stop()
