import time


def wait_for(condition, timeout=60, what=None):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            code = condition.__code__ if hasattr(condition, "__code__") else None
            place = code and f"the condition at {code.co_filename}:{code.co_firstlineno}"
            raise AssertionError(f"Gave up waiting for {what or place or condition}")
        time.sleep(0.03)
    return value
