"""Builds and runs floor.c, the bare loop that the agent's timings are compared with."""
import contextlib
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace


@contextlib.contextmanager
def built():
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "floor"
        subprocess.run(["cc", "-Os", "-static", "-o", program, Path(__file__).with_suffix(".c")], check=True)
        yield program


@contextlib.contextmanager
def running(program, cloud, script="/bin/true"):
    """Yields an object that harness.measure takes for an agent."""
    # The script gets these from the agent too. They decide how long it takes to find `date` and a locale.
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
    with subprocess.Popen([program, str(cloud.imds.port), script], env=env) as process:
        try:
            yield SimpleNamespace(process=process)
            assert process.poll() is None, "the bare loop has died"
        finally:
            process.kill()
