"""Makes the server's image in dist/, as a file for `docker load`.

    image.py VERSION ARCH BINARY NOTICES RUNTIME_ARCHIVE...

The binary is static, so the image needs no base. Making it takes no Docker, no registry, and no
emulator for another processor. The file has the layouts of both `docker save` and OCI.
"""

import gzip
import hashlib
import io
import json
import re
import sys
import tarfile
from importlib import metadata
from pathlib import Path
from typing import Any

import notices

USER = 65532
STORE = "var/lib/mayfly"
CACHE = "var/cache/mayfly"
OCI = "application/vnd.oci.image"

SETTINGS = {
    "User": f"{USER}:{USER}",
    "Env": [
        "PATH=/usr/local/bin",
        f"MAYFLY_STORE_DIR=/{STORE}",
        f"MAYFLY_RUNTIME_DIR=/{CACHE}",
        "MAYFLY_SERVE_LISTEN=:8080",
    ],
    "Entrypoint": ["/usr/local/bin/mayfly"],
    "Cmd": ["serve"],
    "ExposedPorts": {"8080/tcp": {}},
    "Volumes": {f"/{STORE}": {}},
}

JSON = dict[str, Any]


def add_file(archive: tarfile.TarFile, name: str, content: bytes, mode: int = 0o644) -> None:
    for parent in reversed(Path(name).parents[:-1]):
        add_folder(archive, str(parent))
    info = tarfile.TarInfo(name)
    info.size = len(content)
    info.mode = mode
    archive.addfile(info, io.BytesIO(content))


def add_folder(archive: tarfile.TarFile, name: str, mode: int = 0o755, owner: int = 0) -> None:
    if name in archive.getnames():
        return
    info = tarfile.TarInfo(name)
    info.type = tarfile.DIRTYPE
    info.mode = mode
    info.uid = owner
    info.gid = owner
    archive.addfile(info)


def certifi_file(name: str) -> bytes:
    """This machine's own certificates would not do, since they may include private ones."""
    (file,) = [file for file in metadata.files("certifi") or [] if file.name == name]
    return file.read_binary()


def runtimes_layer(runtimes: list[Path]) -> bytes:
    """These seldom change, so they are a layer that versions and platforms can share."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as root:
        for runtime in runtimes:
            add_file(root, f"usr/local/share/mayfly/{runtime.name}", runtime.read_bytes())
    return layer.getvalue()


def command_layer(binary: Path, licences: bytes) -> bytes:
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as root:
        add_file(root, "usr/local/bin/mayfly", binary.read_bytes(), 0o755)
        # mayfly needs these to verify a NATS server or a telemetry collector over TLS.
        add_file(root, "etc/ssl/certs/ca-certificates.crt", certifi_file("cacert.pem"))
        licences += notices.section("certifi", certifi_file("LICENSE"))
        add_file(root, "usr/share/doc/mayfly/NOTICES", licences)

        add_folder(root, "tmp", 0o1777)
        for folder in ("var", "var/cache", "var/lib"):
            add_folder(root, folder)
        for folder in (CACHE, STORE):
            add_folder(root, folder, 0o700, USER)
    return layer.getvalue()


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def blob_path(descriptor: JSON) -> str:
    return "blobs/" + str(descriptor["digest"]).replace(":", "/")


def add_blob(image: tarfile.TarFile, kind: str, content: bytes) -> JSON:
    """Return the descriptor by which the rest of the image refers to the blob."""
    descriptor = {"mediaType": f"{OCI}.{kind}", "digest": digest(content), "size": len(content)}
    add_file(image, blob_path(descriptor), content)
    return descriptor


def encode(value: object) -> bytes:
    return json.dumps(value).encode()


def write(path: Path, tags: list[str], architecture: str, layers: list[bytes]) -> None:
    platform = {"os": "linux", "architecture": architecture}
    root = {"type": "layers", "diff_ids": [digest(layer) for layer in layers]}
    with tarfile.open(path, "w") as image:
        config = add_blob(
            image, "config.v1+json", encode(platform | {"config": SETTINGS, "rootfs": root})
        )
        # Most of the content is compressed already, so a higher level would only be slower.
        packed = [gzip.compress(layer, compresslevel=1, mtime=0) for layer in layers]
        blobs = [add_blob(image, "layer.v1.tar+gzip", layer) for layer in packed]

        header = {"schemaVersion": 2, "mediaType": f"{OCI}.manifest.v1+json"}
        content = encode(header | {"config": config, "layers": blobs})
        manifest = add_blob(image, "manifest.v1+json", content) | {"platform": platform}
        named = [manifest | {"annotations": annotations(tag)} for tag in tags]
        add_file(image, "index.json", encode({"schemaVersion": 2, "manifests": named}))
        add_file(image, "oci-layout", encode({"imageLayoutVersion": "1.0.0"}))

        for_docker = {
            "Config": blob_path(config),
            "RepoTags": [f"mayfly:{tag}" for tag in tags],
            "Layers": [blob_path(blob) for blob in blobs],
        }
        add_file(image, "manifest.json", encode([for_docker]))


def annotations(tag: str) -> JSON:
    return {
        "org.opencontainers.image.ref.name": tag,
        "io.containerd.image.name": f"docker.io/library/mayfly:{tag}",
    }


def main(version: str, architecture: str, binary: str, notices_file: str, *runtimes: str) -> None:
    layers = [
        runtimes_layer([Path(runtime) for runtime in runtimes]),
        command_layer(Path(binary), Path(notices_file).read_bytes()),
    ]
    path = Path("dist", f"mayfly-image-{version}-linux-{architecture}.tar")
    write(path, [re.sub(r"[^\w.-]", "-", version), "latest"], architecture, layers)
    print(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
