"""Apache Kafka as a child process: one node, on loopback, with its log in the data folder."""

import base64
import contextlib
import json
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import msgspec
import psutil
from filelock import FileLock, Timeout

from stream_app.errors import MatchflowError
from stream_app.local.processes import Child, free_port, require_free
from stream_app.local.runtime import Runtime, find_runtime
from stream_app.roles import LOOPBACK

SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.segment.bytes": 4 * 2**20,
    "offsets.retention.minutes": 60 * 24 * 60,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 2000,
    # A broker that was killed cannot register again until its old session has run out.
    "broker.session.timeout.ms": 2000,
    "broker.heartbeat.interval.ms": 250,
    # There is no replica, so bound what a power cut can take.
    "log.flush.interval.ms": 1000,
    "log.flush.scheduler.interval.ms": 1000,
    "log.index.size.max.bytes": 2**20,
    "log.cleaner.dedupe.buffer.size": 16 * 2**20,
    "num.network.threads": 2,
    "num.io.threads": 4,
}

JAVA_OPTIONS = (
    "-Xms128m",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # the optimising compiler would take a core from the roles
    "-XX:-UsePerfData",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.awt.headless=true",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss.SSS",
)


class FolderInUse(MatchflowError):
    """Another process runs the broker of this data folder, on `port`."""

    def __init__(self, data_dir: Path, port: int | None) -> None:
        where = f", with Kafka on port {port}" if port else ""
        super().__init__(
            f"matchflow already runs on {data_dir}{where}; stop it, or give another --data-dir"
        )
        self.port = port


class Running(msgspec.Struct):
    """Which process serves the folder, or last did."""

    pid: int
    port: int
    v: int = 1


class Broker:
    """Entering takes the data folder and starts Kafka, without waiting until it answers.

    `settings` are Kafka's own, and replace ours. `cluster_id` joins several brokers in a cluster.
    """

    child: Child
    _runtime: Runtime

    def __init__(
        self,
        data_dir: Path,
        port: int,
        settings: Mapping[str, object] | None = None,
        cluster_id: str | None = None,
    ) -> None:
        self.port = port
        self.folder = broker_folder(data_dir)
        self.log = self.folder / "broker.log"
        self._settings = settings or {}
        self._cluster_id = cluster_id or base64.b32encode(uuid.uuid4().bytes).decode()[:21] + "A"
        self._properties = self.folder / "server.properties"
        self._running = self.folder / "running.json"
        self._lock = FileLock(self.folder / "lock", blocking=False, thread_local=False)

    def __enter__(self) -> Self:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            last = self._last_run()
            raise FolderInUse(self.folder.parent, last.port if last else None) from None
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._lock.release)
            self._end_orphan()
            require_free(self.port, "--kafka-port")
            self._runtime = find_runtime()
            self.start()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.stop()
        finally:
            self._lock.release()

    def start(self) -> None:
        """Start Kafka, or start it again after it has ended."""
        data = self.folder / "log"
        if not data.exists():
            self._format(data)
        self._configure(data)
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".previous.log"))
        with self.log.open("wb") as log:
            self.child = Child(self._java("kafka.Kafka", self._properties), output=log)
        self._running.write_bytes(msgspec.json.encode(Running(self.child.pid, self.port)))

    def stop(self) -> None:
        self.child.stop()

    def failure(self) -> MatchflowError:
        """Why Kafka has ended, as far as its log says."""
        lines = self.log.read_text(encoding="utf-8", errors="replace").splitlines()
        causes = [line for line in lines if "Exception" in line and not line[:1].isspace()]
        cause = (causes or lines or [f"exit code {self.child.process.returncode}"])[-1]
        return MatchflowError(f"Kafka stopped: {cause[:200]} (more in {self.log})")

    def _java(self, *arguments: str | Path) -> list[str | Path]:
        runtime = self._runtime
        shared = [f"-XX:SharedArchiveFile={runtime.classes}"] * runtime.classes.exists()
        return [runtime.java, *JAVA_OPTIONS, *shared, "-cp", runtime.classpath, *arguments]

    def _configure(self, data: Path) -> None:
        controller = f"{LOOPBACK}:{free_port()}"
        settings = {
            **SETTINGS,
            "listeners": f"PLAINTEXT://{LOOPBACK}:{self.port},CONTROLLER://{controller}",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": data,
            **self._settings,
        }
        # JSON's escapes are those of a Java properties file, backslashes and accents included.
        lines = [f"{key}={json.dumps(str(value))[1:-1]}\n" for key, value in settings.items()]
        self._properties.write_text("".join(lines), encoding="ascii")

    def _format(self, data: Path) -> None:
        """Format beside `data`, so that an interrupted first start leaves nothing half made."""
        if "," in str(data):
            raise MatchflowError(f"Kafka cannot use a folder with a comma in its path: {data}")
        fresh = data.with_name("log.new")
        shutil.rmtree(fresh, ignore_errors=True)
        self._configure(fresh)
        tool = ("kafka.tools.StorageTool", "format", "-t", self._cluster_id, "-c", self._properties)
        with self.log.open("wb") as log:
            self.child = Child(self._java(*tool), output=log)
        self.child.process.communicate()
        if self.child.process.returncode:
            raise self.failure()
        fresh.rename(data)

    def _last_run(self) -> Running | None:
        try:
            return msgspec.json.decode(self._running.read_bytes(), type=Running)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def _end_orphan(self) -> None:
        """We hold the lock, so a broker still on this folder has lost its parent."""
        if last := self._last_run():
            with contextlib.suppress(psutil.Error):
                orphan = psutil.Process(last.pid)
                if str(self._properties) in orphan.cmdline():
                    orphan.kill()


def broker_folder(data_dir: Path) -> Path:
    return data_dir.resolve() / "kafka"
