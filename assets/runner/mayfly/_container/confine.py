"""Keeps the code from interfering with the supervisor, which has the same user id.

gVisor, unlike Linux, lets any signal through to process 1.
"""

import ctypes
import errno
import os
import struct

PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 4, 22, 38, 2
F_SETSIG = 10

# The numbers on x86-64 and on AArch64.
ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
REFUSED = {
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
    "pidfd_open": (434, 434),
    "pidfd_send_signal": (424, 424),
    "mount": (165, 40),  # in a user namespace: a tmpfs of any size
    "fsopen": (430, 430),
    "unshare": (272, 97),
    "sched_setaffinity": (203, 122),
}
AIMED = {  # refused if the first argument is process 1, or every process
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "prlimit64": (302, 261),
}
FCNTL = (72, 25)  # F_SETSIG would make the kernel send any signal

LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT = 0, 4, 16, 24
ALLOW, REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM

Instruction = tuple[int, int, int, int]  # operation, jump if so, jump if not, operand


def prctl(option: int, *arguments: int) -> None:
    words = map(ctypes.c_ulong, (*arguments, 0, 0, 0)[:4])
    if ctypes.CDLL(None, use_errno=True).prctl(option, *words) != 0:
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")


def forbid_tracing() -> None:
    """Also closes this process's memory and descriptors in /proc."""
    prctl(PR_SET_DUMPABLE, 0)


def refuse_if(value: int) -> list[Instruction]:
    return [(JUMP_IF_EQUAL, 0, 1, value), (RETURN, 0, 0, REFUSE)]


def refuse_with(call: int, argument: int, *values: int) -> list[Instruction]:
    checks = [step for value in values for step in refuse_if(value)]
    body = [(LOAD, 0, 0, argument), *checks, (RETURN, 0, 0, ALLOW)]
    return [(JUMP_IF_EQUAL, 0, len(body), call), *body]


def confine_worker() -> None:
    """Holds for this process and all that it starts, and cannot be undone."""
    os.setsid()  # so that no signal to a group reaches the supervisor
    prctl(PR_SET_DUMPABLE, 1)
    column, architecture = ARCHITECTURES[os.uname().machine]
    program = [
        (LOAD, 0, 0, ARCHITECTURE),
        (JUMP_IF_EQUAL, 1, 0, architecture),
        (RETURN, 0, 0, REFUSE),
        (LOAD, 0, 0, NUMBER),
    ]
    for numbers in REFUSED.values():
        program += refuse_if(numbers[column])
    for numbers in AIMED.values():
        program += refuse_with(numbers[column], FIRST_ARGUMENT, 1, 0xFFFFFFFF)
    program += [*refuse_with(FCNTL[column], SECOND_ARGUMENT, F_SETSIG), (RETURN, 0, 0, ALLOW)]

    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(header))
