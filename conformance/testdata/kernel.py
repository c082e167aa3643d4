"""Runs conversations on a real ipykernel, with a new kernel for each.

Each line of stdin is JSON with a folder and its cells. The answer is a line with what each cell did.
A cell that takes too long ends its conversation, and has no entry.
"""

import json
import os
import signal
import sys
import tempfile
import time
from typing import Any, NoReturn

CELL_SECONDS = 3  # This is processor time.
WAIT_SECONDS = 600
LONGEST_TEXT = 1 << 26

# Kernels are forked, so that each does not import these again.
PRELOADED = """
    ipykernel.kernelapp pandas scipy.stats sklearn.cluster sklearn.ensemble sklearn.linear_model
    sklearn.model_selection statsmodels.api statsmodels.formula.api mayfly._run.values
""".split()


class TooSlow(BaseException):
    pass


def give_up(*_: object) -> NoReturn:
    raise TooSlow


def leave_network() -> None:
    """Models wrote the cells, and some of them name addresses on the internet."""
    as_root = os.getuid() == 0
    os.unshare(os.CLONE_NEWNET if as_root else os.CLONE_NEWNET | os.CLONE_NEWUSER)


def serve(connection_file: str) -> NoReturn:
    """Is a kernel, except that it writes a value as mayfly does."""
    from ipykernel.kernelapp import IPKernelApp

    from mayfly._run import values

    quiet = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(quiet, descriptor)
    app = IPKernelApp.instance()
    app.initialize(["-f", connection_file, "--HistoryManager.enabled=False"])
    shell = app.shell
    shell.display_formatter.format = lambda value, **_: ({"text/plain": values.text_of(value, LONGEST_TEXT)}, {})
    shell.run_line_magic("xmode", "Minimal")
    signal.signal(signal.SIGVTALRM, give_up)
    shell.events.register("pre_execute", lambda: signal.setitimer(signal.ITIMER_VIRTUAL, CELL_SECONDS, 0.1))
    shell.events.register("post_execute", lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 0))
    app.start()
    os._exit(0)


def run_cell(client: Any, code: str) -> dict[str, str]:
    outcome = {"stdout": "", "value": "", "error": ""}

    def note(message: dict[str, Any]) -> None:
        content = message["content"]
        if message["msg_type"] == "stream" and content["name"] == "stdout":
            outcome["stdout"] += content["text"]
        if message["msg_type"] == "execute_result":
            outcome["value"] = content["data"]["text/plain"]

    reply = client.execute_interactive(code, output_hook=note, allow_stdin=False, stop_on_error=False, timeout=WAIT_SECONDS)
    outcome["error"] = reply["content"].get("ename", "")
    return outcome


def converse(folder: str, cells: list[str], private: str) -> list[dict[str, str]]:
    from jupyter_client import BlockingKernelClient, write_connection_file

    connection_file, _ = write_connection_file(f"{private}/kernel.json", ip=f"{private}/socket", transport="ipc")
    kernel = os.fork()
    if kernel == 0:
        os.chdir(folder)
        serve(connection_file)

    client = BlockingKernelClient(connection_file=connection_file)
    client.load_connection_file()
    outcomes = []
    try:
        while not os.path.exists(f"{private}/socket-{client.iopub_port}"):
            time.sleep(0.05)
        client.start_channels(hb=False)
        client.kernel_info(reply=True, timeout=WAIT_SECONDS)
        while run_cell(client, "print(end='ready')")["stdout"] != "ready":
            pass
        for code in cells:
            outcome = run_cell(client, code)
            if outcome["error"] == "TooSlow":
                break
            outcomes.append(outcome)
    finally:
        os.kill(kernel, signal.SIGKILL)
        os.waitpid(kernel, 0)
    return outcomes


def main() -> None:
    leave_network()
    for name in PRELOADED:
        __import__(name)
    for line in sys.stdin:
        # A client has threads, so each gets a process of its own from which to fork its kernel.
        if os.fork() == 0:
            with tempfile.TemporaryDirectory() as private:
                os.environ["IPYTHONDIR"] = private
                print(json.dumps(converse(**json.loads(line), private=private)), flush=True)
            os._exit(0)
        _, status = os.wait()
        if status:
            sys.exit("a conversation failed")


main()
