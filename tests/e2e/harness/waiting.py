"""Waiting for conditions, so that no test depends on the machine's speed."""
import inspect
import time

WAIT_TIMEOUT = 40  # Only a failing test waits this long.


def _describe(condition):
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)


def wait_for(condition, what=None, timeout=WAIT_TIMEOUT):
    """Returns the condition's first true value."""
    __tracebackhide__ = True
    end = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > end:
            raise AssertionError(f"waited {timeout} s in vain for: {what or _describe(condition)}")
        time.sleep(0.03)
    return value


def holds(condition, seconds, what=None):
    """Asserts that the condition stays true for a while."""
    __tracebackhide__ = True
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        assert condition(), f"no longer true: {what or _describe(condition)}"
        time.sleep(0.03)
