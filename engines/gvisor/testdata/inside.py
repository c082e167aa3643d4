"""Checks each setting from inside. It waits for stdin, so that the test can look from outside."""

import errno
import fcntl
import multiprocessing
import os
import resource
import signal
import socket
import sys
import threading

print("looking")
sys.stdin.read(1)


def refused(action, *arguments):
    try:
        action(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


status = dict(line.split(":\t") for line in open("/proc/self/status").read().splitlines() if ":\t" in line)
assert "gVisor" in os.popen("python3 -c \"import ctypes; b = ctypes.create_string_buffer(999); ctypes.CDLL(None).klogctl(3, b, 999); print(b.value)\"").read()
assert (os.getresuid(), os.getresgid()) == ((1000,) * 3, (1000,) * 3)
assert {int(status[name], 16) for name in ("CapInh", "CapPrm", "CapEff", "CapBnd")} == {0}
assert [name for _, name in socket.if_nameindex()] == ["lo"]
assert os.cpu_count() == multiprocessing.cpu_count() == len(os.sched_getaffinity(0)) == 1
assert resource.getrlimit(resource.RLIMIT_NPROC) == (139, 139)
assert "looking" not in open("/proc/1/cmdline").read()

sizes = {"/mnt/data": 8 << 20, "/tmp": 8 << 20, "/dev/shm": 16 << 20}
for line in open("/proc/mounts"):
    place = line.split()[1]
    if os.path.isdir(place) and not refused(os.mkdir, place + "/probe"):
        disk = os.statvfs(place)
        assert sizes.pop(place) == disk.f_blocks * disk.f_frsize, place
assert not sizes
assert os.statvfs("/").f_flag & os.statvfs("/inputs").f_flag & os.ST_RDONLY
assert refused(os.open, "/inputs/in.txt", os.O_WRONLY) and refused(os.chmod, "/inputs/in.txt", 0o666)

# Nothing reaches the supervisor.
for target in (1, -1):
    assert refused(os.kill, target, signal.SIGSTOP) == "EPERM"
assert os.getpgid(0) != os.getpgid(1)
assert refused(os.open, "/proc/1/mem", os.O_RDWR) and refused(os.open, "/proc/1/fd/1", os.O_WRONLY)
assert refused(resource.prlimit, 1, resource.RLIMIT_NOFILE, (0, 0)) == "EPERM"
assert refused(fcntl.fcntl, 0, fcntl.F_SETSIG, signal.SIGSTOP) == "EPERM"
assert refused(os.unshare, os.CLONE_NEWUSER) == "EPERM"

stop = threading.Event()
try:
    while threading.active_count() < 200:
        threading.Thread(target=stop.wait).start()
except RuntimeError:
    pass
stop.set() if 128 <= threading.active_count() < 139 else os._exit(3)
