"""Where the binary under test and the servers from tests/tools are."""
import os
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("LASTCALL_BIN") or REPOSITORY / "build/bin/lastcall").absolute()
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("LASTCALL_TOOLS") or _CACHE / "lastcall/tools")


def require_tool(name, path=""):
    """Returns TOOLS/name/path, or skips the test where it is missing."""
    import pytest  # The benchmarks use this module too.
    found = TOOLS / name / path
    if not found.exists():
        pytest.skip(f"{found} is missing: run tests/tools/{name.replace('container-', 'container ')}")
    return found


def require_mount_namespace():
    import pytest
    if subprocess.run(["unshare", "--mount", "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("no mount namespace can be made here")
