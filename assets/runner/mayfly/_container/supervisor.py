"""Process 1 of a container. It runs none of the code, which cannot signal or trace it.

It starts the worker, carries the worker's streams to and from the host, counts
processes, and sends the files back. It ends the container when the host says that the time
is up, or goes away. engines/gvisor/wire.go describes the messages, and trusts none of them.
"""

import json
import os
import select
import signal
import time
from collections.abc import Iterator

from mayfly._container import confine, files, memory
from mayfly._container.pipes import QueuedWriter, WorkerPipes
from mayfly._paths import INPUTS

# The kinds of message. A message is its kind, a 32-bit little-endian length and a payload.
STDOUT, STDERR, FRAMES, STDIN, HELLO, START, FILE, DATA, END, STOP = range(1, 11)
HEADER_SIZE = 5

FROM_HOST = 0
TO_HOST = 1
CHUNK = 1 << 20

TICK_SECONDS = 0.02  # The processes are counted this often during a run.
IDLE_SECONDS = 1  # The deadline is checked this often before a run.
HOST_PATIENCE_SECONDS = 10  # A host that reads nothing for this long is taken to have gone.
FINISH_SECONDS = 60  # Sending the output and the files may take this long in all.

# How a run ended, and the worker's exit code if it "exited".
Ending = tuple[str, int]


def start_worker(pipes: WorkerPipes, cpus: int, preload: str) -> int:
    """Forks the worker, and returns its process id."""
    pid = os.fork()
    if pid == 0:
        from mayfly._container import worker

        worker.main(pipes.worker_ends(), cpus, preload)
    for end in pipes.worker_ends():
        os.close(end)
    return pid


def count_processes() -> int:
    """Counts the container's processes, apart from the supervisor."""
    return sum(name.isdigit() for name in os.listdir("/proc")) - 1


class Supervisor:
    def __init__(self, lifetime: float, cpus: int, preload: str) -> None:
        self.deadline = time.monotonic() + lifetime  # It is for a host that hangs.
        self.time_is_up = False
        self.next_tick = 0.0
        self.peak_memory = 0

        # The limits arrive with START. Until then they are zero.
        self.max_processes = 0
        self.max_bytes = 0
        self.max_files = 0

        self.host = QueuedWriter(TO_HOST)
        self.received = bytearray()
        self.inputs = files.InputWriter()
        self.stdin_wanted = False

        pipes = WorkerPipes()
        self.worker = start_worker(pipes, cpus, preload)
        self.warm_peak = memory.WarmPeak(self.worker) if preload == "all" else None
        self.stdin = QueuedWriter(pipes.stdin.write_end)
        self.replies = QueuedWriter(pipes.replies.write_end)
        self.done = pipes.done.read_end
        self.done_is_open = True
        # These are the worker's streams that are still open, each with its kind of message.
        self.streams = {
            pipes.stdout.read_end: STDOUT,
            pipes.stderr.read_end: STDERR,
            pipes.frames.read_end: FRAMES,
        }
        for descriptor in (*self.streams, self.done):
            os.set_blocking(descriptor, False)

    def send(self, kind: int, payload: bytes = b"") -> None:
        header = bytes([kind]) + len(payload).to_bytes(4, "little")
        self.host.write(header + payload)

    def read_messages(self) -> Iterator[tuple[int, bytes]]:
        """Reads from the host once, and yields each message that is now whole."""
        data = os.read(FROM_HOST, CHUNK)
        if not data:  # The host has gone.
            os._exit(1)
        self.received += data
        while True:
            end = HEADER_SIZE + int.from_bytes(self.received[1:HEADER_SIZE], "little")
            if len(self.received) < end:
                return
            yield self.received[0], bytes(self.received[HEADER_SIZE:end])
            del self.received[:end]

    def handle(self, kind: int, payload: bytes) -> None:
        if kind == FRAMES:
            self.replies.write(payload)
        elif kind == STDIN and payload:
            self.stdin.write(payload)
            self.stdin_wanted = True
        elif kind == STDIN:
            os.close(self.stdin.descriptor)
        elif kind == FILE:
            self.inputs.begin(payload.decode())
        elif kind == DATA:
            self.inputs.write(payload)
        elif kind == START:
            self.start_run(payload)
        elif kind == STOP:
            self.time_is_up = True
        elif kind == HELLO:
            self.deadline = time.monotonic() + float(payload)
            self.say_hello()

    def say_hello(self) -> None:
        hello = {
            "kernel": confine.kernel_banner(),
            "inputs": os.listdir(INPUTS),
            "memory": memory.anonymous_memory(),
        }
        self.send(HELLO, json.dumps(hello).encode())

    def start_run(self, payload: bytes) -> None:
        start = json.loads(payload)
        files.link_inputs(start["inputs"])
        self.deadline = time.monotonic() + start["seconds"]
        self.max_processes = start["processes"]
        self.max_bytes = start["bytes"]
        self.max_files = start["files"]
        if self.warm_peak:
            self.warm_peak.begin_job()

    def relay(self, stream: int) -> bool:
        """Passes one read of a stream to the host, and reports whether there may be more."""
        try:
            data = os.read(stream, CHUNK)
        except BlockingIOError:
            return False
        if not data:
            del self.streams[stream]
            return False
        self.send(self.streams[stream], data)
        return True

    def exchange(self) -> list[int]:
        """Waits briefly, moves what data it can, and returns the descriptors that were readable."""
        readers = [FROM_HOST]
        if self.done_is_open:
            readers.append(self.done)
        if not self.host.pending:  # Otherwise a slow host would let the queue grow without end.
            readers += self.streams
        writers = [writer for writer in (self.host, self.stdin, self.replies) if writer.pending]
        timeout = TICK_SECONDS if self.max_processes else IDLE_SECONDS
        readable, writable, _ = select.select(readers, writers, [], timeout)

        for writer in writable:
            writer.flush()
        # Frames come after all that was printed before them, so that displays keep their place.
        has_frames = any(self.streams.get(descriptor) == FRAMES for descriptor in readable)
        for stream in list(self.streams):
            if has_frames or stream in readable:
                self.relay(stream)
        if FROM_HOST in readable:
            for kind, payload in self.read_messages():
                self.handle(kind, payload)
        if self.stdin_wanted and not self.stdin.pending:
            self.stdin_wanted = False
            self.send(STDIN)
        return readable

    def read_done(self) -> bytes:
        """Returns what the worker wrote on finishing, or nothing if it has not finished."""
        if not self.done_is_open:
            return b""
        try:
            report = os.read(self.done, 8)
        except BlockingIOError:
            return b""
        if not report:
            self.done_is_open = False
        return report

    def reap(self) -> int | None:
        """Collects the processes that have ended. Returns the worker's exit code if it is one."""
        while True:
            pid, status, usage = os.wait4(-1, os.WNOHANG)
            if pid == self.worker:
                self.peak_memory = max(self.peak_memory, usage.ru_maxrss * 1024)
                return os.waitstatus_to_exitcode(status)
            if pid == 0:
                return None

    def check_processes(self, report: bytes) -> Ending | None:
        """Returns how the run ended, if it has. The report is from read_done."""
        if self.warm_peak and self.max_processes:
            self.warm_peak.sample()
        exit_code = self.reap()
        if self.max_processes and count_processes() > self.max_processes:
            return "process_limit", 0
        if exit_code is not None and not report:  # It may have finished since the last read.
            report = self.read_done()
        if report:
            # The code can write to this pipe too. Six bytes always fit the host's integer.
            self.peak_memory = int.from_bytes(report[:6], "little")
            return "finished", 0
        if exit_code is not None:
            return "exited", exit_code
        return None

    def watch(self) -> Ending:
        """Serves the worker and the host until the run ends."""
        while True:
            readable = self.exchange()
            report = self.read_done() if self.done in readable else b""
            now = time.monotonic()
            if self.time_is_up or now >= self.deadline:
                return "timeout", 0
            if not report and now < self.next_tick:
                continue
            self.next_tick = now + TICK_SECONDS
            ending = self.check_processes(report)
            if ending:
                return ending

    def drain(self) -> None:
        """Waits until the host has taken all that was sent."""
        while self.host.pending:
            _, writable, _ = select.select([], [self.host], [], HOST_PATIENCE_SECONDS)
            if not writable:
                os._exit(1)
            self.host.flush()

    def finish(self, how: str, exit_code: int) -> None:
        """Ends every other process, and sends the rest of the output, the files and the ending."""
        try:
            os.kill(-1, signal.SIGKILL)
        except ProcessLookupError:
            pass
        signal.alarm(FINISH_SECONDS)

        for stream in list(self.streams):
            while self.relay(stream):
                self.drain()

        outputs = files.Outputs(self.max_bytes, self.max_files)
        for name, chunks in outputs:
            self.send(FILE, name)
            for chunk in chunks:
                self.send(DATA, chunk)
                self.drain()

        ending = {
            "how": how,
            "code": exit_code,
            "peak": self.warm_peak.peak if self.warm_peak else self.peak_memory,
            "complete": outputs.complete,
        }
        self.send(END, json.dumps(ending).encode())
        self.drain()


def main(arguments: list[str]) -> None:
    lifetime, cpus, preload = arguments
    confine.forbid_tracing()
    supervisor = Supervisor(float(lifetime), int(cpus), preload)
    signal.signal(signal.SIGALRM, lambda *_: os._exit(1))
    supervisor.say_hello()
    how, exit_code = supervisor.watch()
    supervisor.finish(how, exit_code)
    os._exit(0)
