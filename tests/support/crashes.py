"""Runs a removal or a restore in a process of its own, and makes it die or fail part of the way through."""

import ctypes
import errno
import importlib
import multiprocessing
import os
import pkgutil
import resource
import signal
import socket
import sys
import threading
from contextlib import suppress

from excise.app.service import Service
from excise.app.settings import Settings
from excise.graph.access import Caller, Role
from excise.graph.changes.authoring import Author, upsert
from excise.graph.errors import Code, ExciseError
from excise.graph.model import Dependency
from excise.removal.remove import remove
from excise.removal.undo.checkpoints import revert
from excise.removal.undo.restore import restore

PROCESSES = multiprocessing.get_context("forkserver")
# Each child is a fork of one process that has imported everything, which spares it a second of start-up.
_PACKAGES = [importlib.import_module(f"excise.{name}") for name in ("graph.stores", "scan", "removal")]
_MODULES = [module.name for p in _PACKAGES for module in pkgutil.walk_packages(p.__path__, f"{p.__name__}.")]
PROCESSES.set_forkserver_preload(["pytest", "excise.app.service", "excise.graph.changes.authoring", *_MODULES])
CALLER = Caller("child", Role.ADMIN)
_WRITES = ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink", "os.chmod", "subprocess.Popen")


def do_remove(workspace, options, request):
    return remove(workspace, options, request, CALLER, request.targets).id


def do_restore(workspace, options, id_):
    return restore(workspace, options, id_, CALLER).id


def do_revert(workspace, options, name):
    return revert(workspace, options, name, CALLER).revision


def do_depend(workspace, _options, ends):
    return upsert(workspace, [], [Dependency(*ends)], Author(CALLER))


def at_each_step(store, act):
    """Calls `act` with a description before every write to the disk or the store, and after each commit."""

    def audit(event, arguments):
        is_write = event in _WRITES or (event == "open" and arguments[2] & os.O_CREAT and arguments[1] is None)
        path = str(arguments[0]) if is_write else ""
        is_idle = event == "os.mkdir" and os.path.isdir(path)  # noqa: PTH112
        if is_write and not is_idle and "/locks/" not in path and "__pycache__" not in path:
            act(f"{event} {path}")

    def around(name, write):
        def call(*arguments, **named):
            act(f"before {name}")
            result = write(*arguments, **named)
            if name == "commit":
                act("after commit")
            return result

        return call

    store.commit, store.put_value = around("commit", store.commit), around("put_value", store.put_value)
    sys.addaudithook(audit)


def _at_step(store, step, act):
    """`step` is a number from 0, or a part of a step's description."""
    seen = []

    def count(description):
        seen.append(description)
        if step == len(seen) - 1 or (isinstance(step, str) and step in description):
            act(description)

    at_each_step(store, count)


def killed(store, step):
    _at_step(store, step, lambda _: os.kill(os.getpid(), signal.SIGKILL))


def failing(store, step):
    def fail(description):
        if description.startswith(("os.", "open")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        raise ExciseError(Code.UNAVAILABLE, "The store is away.")

    _at_step(store, step, fail)


def short_of_space(_store, size):
    """The kernel refuses every write that would take a file past `size`, as on a disk that has filled up."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def bound_by_modes(_store, _):
    """Root ignores file modes unless it gives up its capabilities."""
    if os.geteuid() == 0:
        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, none) == 0


def waiting_for(_store, barrier):
    barrier.wait()


def _child(settings, operation, argument, fault, how, answer):
    service = Service(Settings(**settings))
    workspace = service.workspace(settings["workspace"])
    if fault:
        fault(service.store, how)
    try:
        operation(workspace, service.settings, argument)
        answer.send("DONE")
    except ExciseError as error:
        answer.send(error.code.value)


class Child:
    def __init__(self, settings, operation, argument, fault=None, how=None):
        self._answer, theirs = PROCESSES.Pipe(duplex=False)
        self._process = PROCESSES.Process(target=_child, args=(settings, operation, argument, fault, how, theirs))
        self._process.start()
        theirs.close()

    def outcome(self):
        """DONE, KILLED, the code of an expected failure, or CRASHED for any other."""
        self._process.join()
        if self._process.exitcode:
            return "KILLED" if self._process.exitcode == -signal.SIGKILL else "CRASHED"
        return self._answer.recv()


class Relay:
    """Passes connections on to Neo4j. `cut` ends them all at the first COMMIT after `marker`, until `mend`."""

    _COMMIT = b"\x00\x02\xb0\x12\x00\x00"

    def __init__(self, uri):
        host, _, port = uri.rpartition("//")[2].partition(":")
        self._target, self._listener = (host, int(port)), socket.create_server(("127.0.0.1", 0))
        self.uri = f"bolt://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._cut, self.is_down = [], None, False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, marker, *, is_delivered, stays_down):
        self._cut = marker, is_delivered, stays_down

    def mend(self):
        self.is_down = False

    def close(self):
        for each in (self._listener, *self._sockets):
            self._end(each)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self.is_down:
                    client.close()
                    continue
                server = socket.create_connection(self._target)
                self._sockets += client, server
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, source, sink, is_request):
        is_marked = False
        with suppress(OSError):
            while data := source.recv(65536):
                cut = self._cut if is_request else None
                is_marked = is_marked or (cut is not None and cut[0] in data)
                if cut and is_marked and self._COMMIT in data:
                    self._cut, self.is_down = None, cut[2]
                    for other in set(self._sockets) - {sink}:
                        self._end(other)
                    if cut[1]:
                        sink.sendall(data)
                    else:
                        self._end(sink)
                    return  # The answer to a delivered commit finds nobody, and its thread then ends the rest.
                sink.sendall(data)
        if not is_request:
            self._end(source)

    @staticmethod
    def _end(each):
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
