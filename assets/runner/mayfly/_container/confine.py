"""Keeps the code from interfering with the supervisor, which has the same user id.

gVisor, unlike Linux, lets any signal through to process 1.
"""

import ctypes
import errno
import os
import struct
from collections import namedtuple

PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2
F_SETSIG = 10
SYSLOG_ACTION_READ_ALL = 3

# A number that depends on the processor. The fields are named as uname names the machines.
PerMachine = namedtuple("PerMachine", ["x86_64", "aarch64"])

AUDIT_ARCH = PerMachine(0xC000003E, 0xC00000B7)

# These system calls are always refused.
REFUSED = {
    "ptrace": PerMachine(101, 117),
    "process_vm_writev": PerMachine(311, 271),
    "pidfd_open": PerMachine(434, 434),
    "pidfd_send_signal": PerMachine(424, 424),
    "mount": PerMachine(165, 40),  # In a user namespace it could make a tmpfs of any size.
    "fsopen": PerMachine(430, 430),
    "unshare": PerMachine(272, 97),
    "sched_setaffinity": PerMachine(203, 122),
}

# These are refused if their first argument is the supervisor, or means every process.
TAKING_A_PROCESS = {
    "kill": PerMachine(62, 129),
    "tkill": PerMachine(200, 130),
    "tgkill": PerMachine(234, 131),
    "rt_sigqueueinfo": PerMachine(129, 138),
    "rt_tgsigqueueinfo": PerMachine(297, 240),
    "prlimit64": PerMachine(302, 261),
}
SUPERVISOR = 1
EVERY_PROCESS = 0xFFFFFFFF  # This is -1 as the filter reads it.

# fcntl is refused with F_SETSIG, which would make the kernel send any signal.
FCNTL = PerMachine(72, 25)

# The operations of classic BPF.
LOAD = 0x20
JUMP_IF_EQUAL = 0x15
RETURN = 0x06

# The offsets of the fields of struct seccomp_data.
NUMBER = 0
ARCHITECTURE = 4
FIRST_ARGUMENT = 16
SECOND_ARGUMENT = 24

# What a filter returns.
ALLOW = 0x7FFF0000
REFUSE = 0x00050000 | errno.EPERM

# An operation, how many instructions to skip if its test holds, how many if not, and an operand.
Instruction = tuple[int, int, int, int]


def prctl(option: int, *arguments: int) -> None:
    padded = (*arguments, 0, 0, 0)[:4]
    words = [ctypes.c_ulong(argument) for argument in padded]
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(option, *words) != 0:
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")


def kernel_banner() -> str:
    """Returns the first line of the kernel's log, in which gVisor names itself.

    If the log cannot be read, as is usual in a container on Linux itself, this returns nothing.
    """
    log = ctypes.create_string_buffer(4096)
    ctypes.CDLL(None).klogctl(SYSLOG_ACTION_READ_ALL, log, len(log) - 1)
    return log.value.partition(b"\n")[0].decode(errors="replace")


def forbid_tracing() -> None:
    """Keeps other processes from tracing this one, or opening its memory and files in /proc."""
    prctl(PR_SET_DUMPABLE, 0)


def refuse_if(value: int) -> list[Instruction]:
    """Refuses the call if the field that was last loaded has the value."""
    return [(JUMP_IF_EQUAL, 0, 1, value), (RETURN, 0, 0, REFUSE)]


def refuse_with(call: int, argument: int, *values: int) -> list[Instruction]:
    """Refuses one system call if an argument has one of the values, and otherwise allows it."""
    body = [(LOAD, 0, 0, argument)]
    for value in values:
        body += refuse_if(value)
    body.append((RETURN, 0, 0, ALLOW))
    return [(JUMP_IF_EQUAL, 0, len(body), call), *body]


def seccomp_filter(machine: str) -> list[Instruction]:
    # A call in another architecture's convention has other numbers, so it is refused outright.
    program = [
        (LOAD, 0, 0, ARCHITECTURE),
        (JUMP_IF_EQUAL, 1, 0, getattr(AUDIT_ARCH, machine)),
        (RETURN, 0, 0, REFUSE),
        (LOAD, 0, 0, NUMBER),
    ]
    for call in REFUSED.values():
        program += refuse_if(getattr(call, machine))
    for call in TAKING_A_PROCESS.values():
        program += refuse_with(getattr(call, machine), FIRST_ARGUMENT, SUPERVISOR, EVERY_PROCESS)
    program += refuse_with(getattr(FCNTL, machine), SECOND_ARGUMENT, F_SETSIG)
    program.append((RETURN, 0, 0, ALLOW))
    return program


def install_filter(program: list[Instruction]) -> None:
    packed = b"".join(struct.pack("HBBI", *instruction) for instruction in program)
    sock_filter = ctypes.create_string_buffer(packed)
    header = struct.pack("HP", len(program), ctypes.addressof(sock_filter))
    sock_fprog = ctypes.create_string_buffer(header)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(sock_fprog))


def confine_worker() -> None:
    """Confines this process and all that it starts. It cannot be undone."""
    os.setsid()  # In a session of its own, no signal to its group reaches the supervisor.
    prctl(PR_SET_DUMPABLE, 1)
    install_filter(seccomp_filter(os.uname().machine))
