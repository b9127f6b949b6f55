"""Gives an agent the mounts and variables of a pod, with no kubelet."""
import itertools

from .tools import require_mount_namespace

# The first two mounts hide any kubelet of the machine that runs the tests.
_MOUNTS = """set -e
for folder in /var/lib /etc/kubernetes /run; do
  [ ! -d "$folder" ] || mount -t tmpfs -o mode=755 tmpfs "$folder"
done
while [ "$1" != -- ]; do mkdir -p "$2"; mount --bind -o "$3" "$1" "$2"; shift 3; done
shift
exec "$@"
"""


class Volume:
    """A folder as the kubelet writes a ConfigMap or a Secret: open to all, with links to its files."""

    def __init__(self, folder):
        self.folder = folder
        self._versions = itertools.count()
        folder.mkdir()
        folder.chmod(0o777)

    def write(self, files, mode=0o644):
        version = self.folder / f"..{next(self._versions)}"
        version.mkdir(0o755)
        for name, text in files.items():
            (version / name).write_text(text)
            (version / name).chmod(mode)
        (self.folder / "..new").symlink_to(version.name)
        (self.folder / "..new").rename(self.folder / "..data")
        for name in files:
            if not (self.folder / name).is_symlink():
                (self.folder / name).symlink_to(f"..data/{name}")


class PodFiles:
    def __init__(self, agent, port=9):
        require_mount_namespace()
        self._agent = agent
        agent.launcher = ["unshare", "--mount", "sh", "-c", _MOUNTS, "pod", "--"]
        agent.env.update(KUBERNETES_SERVICE_HOST="127.0.0.1", KUBERNETES_SERVICE_PORT=str(port))

    def mount(self, target, options="ro"):
        volume = Volume(self._agent.root / f"volume-{len(self._agent.launcher)}")
        self._agent.launcher[-1:-1] = [volume.folder, target, options]
        return volume
