"""An image for containerd, Docker and Podman, made with no registry."""

import hashlib
import io
import json
import platform
import tarfile

from .container import ROOTFS


def _tar(files):
    """`files` maps a name to its bytes."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(data), 0o755
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def busybox_image(name):
    """Static busybox. It sleeps by default, so it is the sandbox's image too."""
    layer = _tar({"bin/busybox": (ROOTFS / "bin/busybox").read_bytes()})
    config = {"architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()], "os": "linux",
              "config": {"Cmd": ["/bin/busybox", "sleep", "86400"]},
              "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer).hexdigest()]}}
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    return _tar({"layer.tar": layer, "config.json": json.dumps(config).encode(),
                 "manifest.json": json.dumps(manifest).encode()})
