"""The image and deploy/compose.yaml, on the project's private Docker."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from conftest import ARCHITECTURE, CACHE, ROOT, made, run

TOOLS = CACHE / "tools" / "image-tests"
HOST = run(ROOT / "scripts" / "gvisor.sh", "host").stdout.strip()
SOCKET = Path(HOST.removeprefix("unix://"))
PROJECT = "mayfly-test"
STAND_IN = "mayfly-test-stand-in"
# Both tests use the volume that Compose would make, so that the runtimes are compiled once.
CACHE_VOLUME = f"{PROJECT}_cache"
PANDAS = "import pandas; int(pandas.Series([20, 22]).sum())"

pytestmark = pytest.mark.skipif(not SOCKET.exists(), reason='it needs "make gvisor-up"')


def docker(*arguments: object, check: bool = True) -> subprocess.CompletedProcess:
    return run(TOOLS / "bin" / "docker", "--host", HOST, *arguments, check=check)


@pytest.fixture(scope="module", autouse=True)
def images(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    run(Path(__file__).with_name("tools.sh"), TOOLS)
    root = tmp_path_factory.mktemp("stand-in") / "root.tar"
    run("tar", "--create", "--file", root, "--directory", TOOLS / "root", ".")
    docker("import", root, STAND_IN)
    root.unlink()
    loaded = docker("load", "--input", made(f"mayfly-image-*-{ARCHITECTURE}.tar")).stdout
    yield
    docker("volume", "rm", "--force", CACHE_VOLUME)
    docker("image", "rm", STAND_IN, *(line.split()[-1] for line in loaded.splitlines()))


def request(container: str, path: str, *options: str) -> subprocess.CompletedProcess:
    """The private Docker has a network of its own, so the client has to be a container too."""
    beside = ["run", "--rm", "--network", f"container:{container}", STAND_IN]
    return docker(*beside, "wget", "-qO-", *options, f"http://127.0.0.1:8080{path}", check=False)


def run_code(container: str, key: str, **body: str) -> dict:
    header = f"--header=Authorization: Bearer {key}"
    reply = request(container, "/v1/run", header, "--post-data=" + json.dumps(body))
    assert reply.returncode == 0, reply.stderr
    return json.loads(reply.stdout)


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(2)


@pytest.fixture
def confined() -> Iterator[list[str]]:
    """Yield the flags that docs/deploy.md runs the image with."""
    store = f"{PROJECT}_store"
    volumes = [f"--volume={store}:/var/lib/mayfly", f"--volume={CACHE_VOLUME}:/var/cache/mayfly"]
    yield [*volumes, "--cap-drop=ALL", "--security-opt=no-new-privileges", "--network=none"]
    docker("rm", "--force", PROJECT)
    docker("volume", "rm", store)


def test_the_image_serves(confined: list[str]) -> None:
    assert "there are no keys" in docker("run", "--rm", *confined, "mayfly", check=False).stderr
    key = docker("run", "--rm", *confined, "mayfly", "keys", "create", "app").stdout.strip()
    docker("run", "--detach", "--name", PROJECT, *confined, "mayfly")
    wait_until(lambda: request(PROJECT, "/readyz").returncode == 0)

    assert "401" in request(PROJECT, "/v1/engines").stderr
    assert run_code(PROJECT, key, code=PANDAS)["value"]["json"] == 42
    assert "Compiling the data runtime" in docker("logs", PROJECT).stderr
    assert "65532" in docker("top", PROJECT).stdout

    # This rule keeps doctor from compiling the science runtime, which would take minutes.
    doctor = docker("exec", "--env=MAYFLY_POLICY_DENY=scipy", PROJECT, "mayfly", "doctor").stdout
    print(doctor)
    assert "/usr/local/share/mayfly/science-" in doctor
    assert re.search(r"^ok +jail ", doctor, re.MULTILINE)

    docker("stop", PROJECT)
    assert docker("wait", PROJECT).stdout == "0\n"


# The private Docker can reach no registry. It runs without iptables, so it cannot publish a port or
# look up a container's name either. The two servers take the two addresses of ip_range.
OVERRIDE = f"""
x-hosts: &hosts
  extra_hosts:
    [nats-1=10.7.0.2, nats-2=10.7.0.3, nats-3=10.7.0.4, server=10.7.0.8, server=10.7.0.9]
services:
  nats-1: {{<<: *hosts, image: {STAND_IN}, networks: {{cluster: {{ipv4_address: 10.7.0.2}}}}}}
  nats-2: {{<<: *hosts, image: {STAND_IN}, networks: {{cluster: {{ipv4_address: 10.7.0.3}}}}}}
  nats-3: {{<<: *hosts, image: {STAND_IN}, networks: {{cluster: {{ipv4_address: 10.7.0.4}}}}}}
  server: *hosts
  worker: {{<<: *hosts, networks: {{cluster: {{ipv4_address: 10.7.0.5}}}}}}
  proxy:
    <<: *hosts
    image: {STAND_IN}
    command: [caddy, run, --config, /etc/caddy/Caddyfile, --adapter, caddyfile]
    networks: {{cluster: {{ipv4_address: 10.7.0.6}}}}
    ports: !reset []
networks:
  cluster:
    ipam: {{config: [{{subnet: 10.7.0.0/24, gateway: 10.7.0.1, ip_range: 10.7.0.8/31}}]}}
"""


@pytest.fixture
def compose(tmp_path: Path) -> Iterator[Callable[..., str]]:
    deploy = shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    (deploy / "compose.override.yaml").write_text(OVERRIDE)
    (deploy / ".env").write_text(
        "".join(f"NATS_{name}_PASSWORD=for-{name}\n" for name in ("SERVER", "WORKER", "ROUTE"))
        + f"DOCKER_SOCKET={SOCKET}\nWATCH_DIR={SOCKET.with_name('watch')}\n"
        + f"WORKER_DIR={tmp_path / 'worker'}\n"
    )
    environment = {"PATH": os.environ["PATH"], "DOCKER_HOST": HOST, "HOME": str(tmp_path)}

    def compose(*arguments: str) -> str:
        command = [TOOLS / "bin" / "docker-compose", "--project-name", PROJECT, *arguments]
        return run(*command, cwd=deploy, env=environment).stdout.strip()

    yield compose
    print(compose("logs", "--no-color", "--tail=15", "server", "worker"))
    compose("down", "--volumes")
    shutil.rmtree(tmp_path / "worker", ignore_errors=True)


def test_compose_runs_code_in_wasm_and_under_gvisor(compose: Callable[..., str]) -> None:
    compose("up", "--detach")
    proxy = compose("ps", "--quiet", "proxy")
    wait_until(lambda: request(proxy, "/readyz").returncode == 0)
    key = compose("exec", "--no-TTY", "server", "mayfly", "keys", "create", "app")

    in_wasm = run_code(proxy, key, code="x = 21", notebook="n")
    assert (in_wasm["status"], in_wasm["engine"]) == ("success", "wasm")
    assert run_code(proxy, key, code=PANDAS)["value"]["json"] == 42

    wait_until(lambda: "offering" in compose("logs", "worker"))
    code = "import pyarrow; pyarrow.scalar(x * 2).as_py()"
    in_container = run_code(proxy, key, code=code, notebook="n")
    assert in_container["status"] == "success", in_container
    assert (in_container["engine"], in_container["value"]["json"]) == ("gvisor", 42)
