"""Runs Neo4j Community on loopback without Docker. It is GPL, so it is fetched and run as a process of its own."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Self

from filelock import FileLock
from platformdirs import user_cache_path

from ..graph.errors import Code, ExciseError

VERSION = "5.26.30"
_START_SECONDS = 180
_SETTINGS = {
    "server.default_listen_address": "127.0.0.1",
    "server.http.enabled": "false",
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "dbms.security.allow_csv_import_from_file_urls": "false",
    "dbms.security.auth_enabled": "true",
    "server.memory.pagecache.size": "1g",
    "db.tx_log.preallocate": "false",
    "db.tx_log.rotation.retention_policy": "1 files",
    # Without this, stopping takes 11 s. It is internal, which is one reason that the version is pinned.
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}
_OPENED = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _java_command() -> list[str]:
    """Downloads Neo4j from Maven Central the first time."""
    import jgo

    if (java := shutil.which("java")) is None:
        raise ExciseError(Code.UNAVAILABLE, "Neo4j needs Java 17 or 21, and there is no `java` on PATH.")
    cache = user_cache_path("excise", ensure_exists=True) / "neo4j"
    try:
        with FileLock(f"{cache}.lock"):
            jars = jgo.build(f"org.neo4j:neo4j:{VERSION}", cache_dir=cache).all_jars
    except Exception as error:  # jgo has no error class of its own.
        raise ExciseError(Code.UNAVAILABLE, f"Neo4j {VERSION} could not be fetched: {error}") from error
    return [java, "-cp", os.pathsep.join(map(str, jars))]


class LocalNeo4j:
    """Keeps its data and its generated password in `folder`. It can be stopped and started again."""

    user = "neo4j"

    def __init__(self, folder: Path, port: int, heap: str = "2g") -> None:
        self.folder, self.port, self.heap = folder.absolute(), port, heap
        self.uri = f"bolt://127.0.0.1:{port}"
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def password(self) -> str:
        return (self.folder / "password").read_text()

    def start(self) -> Self:
        java, config, log = _java_command(), self.folder / "conf", self.folder / "console.log"
        if self._listens():
            raise ExciseError(Code.CONFLICT, f"Something already listens on port {self.port}. Choose another.")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        config.mkdir(exist_ok=True)
        address = {f"server.bolt.{name}_address": f"127.0.0.1:{self.port}" for name in ("listen", "advertised")}
        (config / "neo4j.conf").write_text("".join(f"{key}={value}\n" for key, value in (_SETTINGS | address).items()))
        if not (self.folder / "password").exists():
            self._set_password(java, config)
        options = [f"--home-dir={self.folder}", f"--config-dir={config}", "--console-mode"]
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [*java, f"-Xmx{self.heap}", *_OPENED, "org.neo4j.server.CommunityEntryPoint", *options],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + _START_SECONDS
        while b"Started." not in log.read_bytes():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise ExciseError(Code.UNAVAILABLE, f"Neo4j did not start. {log} says why.")
            time.sleep(0.1)
        return self

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _set_password(self, java: list[str], config: Path) -> None:
        # Through a file, so that it never shows in a process list.
        password, arguments = secrets.token_hex(16), self.folder / "arguments"
        arguments.touch(mode=0o600)
        arguments.write_text(f"dbms\nset-initial-password\n{password}\n")
        environment = os.environ | {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(config)}
        command = [*java, "-XX:TieredStopAtLevel=1", "org.neo4j.cli.AdminTool", f"@{arguments}"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ExciseError(Code.UNAVAILABLE, f"Neo4j, which needs Java 17 or 21, did not run: {done.stderr[-500:]}")
        arguments.write_text(password)
        arguments.rename(self.folder / "password")

    def stop(self) -> None:
        if self.process is not None:
            self.process.terminate()
            self.process.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
