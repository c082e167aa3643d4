"""Process 1 of a container. It runs none of the code, which cannot signal or trace it.

It starts the worker, carries the worker's streams to and from the host, counts
processes, and sends the files back. It ends the container when the time is up or the
host goes away. engines/gvisor/wire.go describes the messages, and trusts none of them.
"""

import json
import os
import select
import signal
import time
from collections import deque
from collections.abc import Iterator

from mayfly._container import confine as _confine
from mayfly._container import files as _data
from mayfly._paths import INPUTS

STDOUT, STDERR, FRAMES, STDIN, HELLO, START, FILE, DATA, END = range(1, 10)

TICK = 0.02  # seconds between two counts of the processes
CHUNK = 1 << 20


class Outlet:
    """A descriptor that is written to without ever waiting."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self.descriptor = descriptor
        self.waiting: deque[memoryview] = deque()

    def fileno(self) -> int:
        return self.descriptor

    def put(self, data: bytes) -> None:
        self.waiting.append(memoryview(data))
        self.flush()

    def flush(self) -> None:
        try:
            while self.waiting:
                rest = self.waiting[0][os.write(self.descriptor, self.waiting[0]) :]
                self.waiting.popleft()
                if rest:
                    self.waiting.appendleft(rest)
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.waiting.clear()


class Supervisor:
    def __init__(self, lifetime: float, cpus: int, preload: list[str]) -> None:
        self.deadline = time.monotonic() + lifetime
        self.processes = 0  # the limit, once the run has started
        self.host, self.received = Outlet(1), bytearray()
        self.inputs = _data.Inputs()
        self.stdin_wanted = False
        self.peak = 0

        stdin, stdout, stderr, replies, frames, done = (os.pipe() for _ in range(6))
        self.worker = os.fork()
        if self.worker == 0:
            ends = [stdin[0], stdout[1], stderr[1], replies[0], frames[1], done[1]]
            from mayfly._container import worker as _worker

            _worker.main(ends, cpus, preload)
        for end in (stdin[0], stdout[1], stderr[1], replies[0], frames[1], done[1]):
            os.close(end)
        self.stdin, self.replies, self.done = Outlet(stdin[1]), Outlet(replies[1]), done[0]
        self.sources = {stdout[0]: STDOUT, stderr[0]: STDERR, frames[0]: FRAMES}
        for source in (*self.sources, self.done):
            os.set_blocking(source, False)

    def send(self, kind: int, payload: bytes = b"") -> None:
        self.host.put(bytes([kind]) + len(payload).to_bytes(4, "little") + payload)

    def messages(self) -> Iterator[tuple[int, bytes]]:
        self.received += os.read(0, CHUNK) or os._exit(1)  # the host has gone
        while len(self.received) >= (end := 5 + int.from_bytes(self.received[1:5], "little")):
            yield self.received[0], bytes(self.received[5:end])
            del self.received[:end]

    def receive(self, kind: int, payload: bytes) -> None:
        if kind == FRAMES:
            self.replies.put(payload)
        elif kind == STDIN and payload:
            self.stdin.put(payload)
            self.stdin_wanted = True
        elif kind == STDIN:
            os.close(self.stdin.descriptor)
        elif kind == FILE:
            self.inputs.begin(payload.decode())
        elif kind == DATA:
            self.inputs.add(payload)
        elif kind == START:
            start = json.loads(payload)
            self.inputs.link(start["inputs"])
            self.deadline = time.monotonic() + start["seconds"]
            self.processes, self.quota = start["processes"], (start["bytes"], start["files"])

    def relay(self, source: int) -> bool:
        """Reports whether there may be more to read at once."""
        try:
            data = os.read(source, CHUNK)
        except BlockingIOError:
            return False
        if data:
            self.send(self.sources[source], data)
        else:
            del self.sources[source]
        return bool(data)

    def reap(self) -> int | None:
        """Returns the worker's exit code if it has ended."""
        while True:
            pid, status, usage = os.wait4(-1, os.WNOHANG)
            if pid == self.worker:
                self.peak = max(self.peak, usage.ru_maxrss * 1024)
                return os.waitstatus_to_exitcode(status)
            if pid == 0:
                return None

    def crowded(self) -> bool:
        return sum(map(str.isdigit, os.listdir("/proc"))) - 1 > self.processes

    def watch(self) -> tuple[str, int]:
        """Returns how the run ended, and the exit code."""
        next_tick, endings = 0.0, [self.done]
        while True:
            outlets = [each for each in (self.host, self.stdin, self.replies) if each.waiting]
            sources = [] if self.host.waiting else list(self.sources)
            timeout = TICK if self.processes else 1
            readable, writable, _ = select.select([0, *endings, *sources], outlets, [], timeout)
            for outlet in writable:
                outlet.flush()
            for source in readable:
                if source in sources:
                    self.relay(source)
            if 0 in readable:
                for kind, payload in self.messages():
                    self.receive(kind, payload)
            if self.stdin_wanted and not self.stdin.waiting:
                self.stdin_wanted = False
                self.send(STDIN)

            now, finished = time.monotonic(), b""
            if self.done in readable and not (finished := os.read(self.done, 8)):
                endings = []
            if now >= self.deadline:
                return "timeout", 0
            if finished or now >= next_tick:
                next_tick, code = now + TICK, self.reap()
                if self.processes and self.crowded():
                    return "process_limit", 0
                if code is not None and not finished and endings:  # it may have said so since
                    finished = (
                        os.read(self.done, 8) if select.select(endings, [], [], 0)[0] else b""
                    )
                if finished:
                    self.peak = int.from_bytes(finished[:6], "little")
                    return "finished", 0
                if code is not None:
                    return "exited", code

    def drain(self) -> None:
        while self.host.waiting:
            if not select.select([], [self.host], [], 10)[1]:
                os._exit(1)
            self.host.flush()

    def finish(self, how: str, code: int) -> None:
        try:
            os.kill(-1, signal.SIGKILL)
        except ProcessLookupError:
            pass
        signal.alarm(60)  # whatever happens below
        for source in list(self.sources):
            while self.relay(source):
                self.drain()
        outputs = _data.Outputs(*self.quota) if self.processes else _data.Outputs(0, 0)
        for name, chunks in outputs:
            self.send(FILE, name)
            for chunk in chunks:
                self.send(DATA, chunk)
                self.drain()
        end = {"how": how, "code": code, "peak": self.peak, "complete": outputs.complete}
        self.send(END, json.dumps(end).encode())
        self.drain()


def main(arguments: list[str]) -> None:
    lifetime, cpus, *preload = arguments
    _confine.forbid_tracing()
    supervisor = Supervisor(float(lifetime), int(cpus), preload)
    signal.signal(signal.SIGALRM, lambda *_: os._exit(1))
    supervisor.send(HELLO, json.dumps(os.listdir(INPUTS)).encode())
    supervisor.finish(*supervisor.watch())
    os._exit(0)
