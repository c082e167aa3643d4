"""The pipes between the supervisor, the worker and the host."""

import os
from collections import deque


class Pipe:
    def __init__(self) -> None:
        self.read_end, self.write_end = os.pipe()


class WorkerPipes:
    """Every pipe between the supervisor and the worker."""

    def __init__(self) -> None:
        self.stdin = Pipe()
        self.stdout = Pipe()
        self.stderr = Pipe()
        self.replies = Pipe()  # It carries the host's replies to the worker's frames.
        self.frames = Pipe()
        self.done = Pipe()  # The worker writes its peak memory to it when the job has finished.

    def worker_ends(self) -> list[int]:
        return [
            self.stdin.read_end,
            self.stdout.write_end,
            self.stderr.write_end,
            self.replies.read_end,
            self.frames.write_end,
            self.done.write_end,
        ]


class QueuedWriter:
    """Writes to a descriptor without ever waiting. What does not fit is queued for flush."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self.descriptor = descriptor
        self.pending: deque[memoryview] = deque()

    def fileno(self) -> int:
        return self.descriptor

    def write(self, data: bytes) -> None:
        self.pending.append(memoryview(data))
        self.flush()

    def flush(self) -> None:
        """Writes as much as the descriptor takes now."""
        try:
            while self.pending:
                written = os.write(self.descriptor, self.pending[0])
                rest = self.pending.popleft()[written:]
                if rest:
                    self.pending.appendleft(rest)
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.pending.clear()
