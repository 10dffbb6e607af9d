"""Carrying an error that the user can fix from a worker to the command line.

Runners keep only an exception's text, and wrap it in their own. So the error travels inside it.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from entitype.common.errors import EntitypeError, InputError
from entitype.pipeline import storage
from entitype.pipeline.job.workspace import REFUSAL_FILE, Workspace

_MARK = "entitype-failure"


@contextmanager
def reporting_failures(workspace: Workspace) -> Iterator[None]:
    """Around a task. Bad input ends the other workers' tasks too, where a runner would not."""
    refusal = workspace.name(REFUSAL_FILE)
    if storage.exists(refusal):
        raise _carrier(message=storage.read_bytes(refusal).decode(errors="replace"), input=True)
    try:
        yield
    except InputError as error:
        with suppress(OSError):
            storage.write_bytes(refusal, str(error).encode(errors="replace"))
        raise _carrier(message=str(error), input=True) from None
    except EntitypeError as error:
        raise _carrier(message=str(error), input=False) from None
    except OSError as error:
        if not error.errno:
            raise
        place = str(error.filename or workspace.out)
        raise _carrier(message=str(error), system=[error.errno, error.strerror, place]) from None


@contextmanager
def recovering_failures() -> Iterator[None]:
    """Around the runner."""
    try:
        yield
    except Exception as error:
        if _follows_ctrl_c(error):
            raise KeyboardInterrupt from None
        if not (found := re.search(rf"\[{_MARK}:([0-9a-f]+)\]", str(error))):
            raise
        facts = json.loads(bytes.fromhex(found[1]))
        if "system" in facts:
            raise OSError(*facts["system"]) from None
        raise (InputError if facts["input"] else EntitypeError)(facts["message"]) from None


def _follows_ctrl_c(error: BaseException | None) -> bool:
    """A runner in this process wraps a KeyboardInterrupt as it does any failure of a task."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _follows_ctrl_c(error.__context__)
    )


def _carrier(**facts: object) -> RuntimeError:
    return RuntimeError(f"{facts['message']} [{_MARK}:{json.dumps(facts).encode().hex()}]")
