"""`@kernel`: a loop over arrays that numba compiles at its first call, and that is then cached.

A kernel takes numbers, NumPy arrays and tuples of them, gives numbers, and may call other kernels.
Integers are not checked, unless NUMBA_BOUNDSCHECK=1 is set.
"""

import os
import pickle
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

import xxhash

from entitype.common.cache import cache_folder
from entitype.common.errors import EntitypeError
from entitype.common.files import checksum, file_fingerprint, fingerprint

_P = ParamSpec("_P")
_R = TypeVar("_R")
# The `no_…_wrapper` options spare compiling entry points that nothing calls.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_SEAL = ".seal"
_COMPILING = threading.Lock()


class KernelError(EntitypeError):
    """No fault of the page at hand: every other would meet it too."""


def kernel(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Its arguments are given by position. `__wrapped__` is the function as it was written."""
    return _Kernel(function)


class _Kernel(Generic[_P, _R]):
    def __init__(self, function: Callable[_P, _R]) -> None:
        update_wrapper(self, function)
        self.function = function
        self._by_types: dict[tuple[Any, ...], Callable[..., _R]] = {}
        self._latest: Callable[..., _R] | None = None

    def __call__(self, *arguments: _P.args, **named: _P.kwargs) -> _R:
        if self._latest:
            try:
                return self._latest(*arguments, **named)
            except TypeError:  # it was compiled for other types
                pass
        try:
            types = tuple(map(_numba().typeof, arguments))
            with _COMPILING:
                if types not in self._by_types:
                    self._by_types[types] = self._compile(types)
        except Exception as error:
            raise KernelError(f"numba cannot compile {self.function.__name__}: {error}") from error
        self._latest = compiled = self._by_types[types]
        return compiled(*arguments, **named)

    @cached_property
    def inner(self) -> Any:
        """What other kernels call. It is cached as a part of each of them."""
        return _numba().njit(no_cpython_wrapper=True, **_OPTIONS)(self.function)

    def _compile(self, types: tuple[Any, ...]) -> Any:
        """numba's own cache overlooks changes in what a function calls, and writers that race
        can mix up its entries. So each gets a folder, in which all writers write the same.
        """
        numba = _numba()
        stamp = fingerprint(_machine(), repr(types), sorted(set(self.ingredients(set()))))
        folder = cache_folder() / "kernels" / f"{self.function.__name__}-{stamp}"
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            # numba would run damaged machine code as it is.
            if _stored(folder) and not _seal(folder).exists():
                shutil.rmtree(folder)
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                compiled = numba.njit(types, cache=True, **_OPTIONS)(self.function)
                _seal(folder).touch()
                return compiled
        except (OSError, EOFError, pickle.UnpicklingError):  # unwritable, full or damaged
            shutil.rmtree(folder, ignore_errors=True)
        finally:
            numba.config.CACHE_DIR = usual
        return numba.njit(types, **_OPTIONS)(self.function)

    def ingredients(self, seen: set[object]) -> Iterator[str]:
        """Hashes of the files and constants that are compiled into it."""
        seen.add(self)
        yield file_fingerprint(Path(self.function.__code__.co_filename))
        names = set(_names(self.function.__code__))
        spaces = [self.function.__globals__]
        for space in spaces:
            for name in names & space.keys():
                value = space[name]
                if isinstance(value, _Kernel):
                    yield from () if value in seen else value.ingredients(seen)
                elif isinstance(value, ModuleType):
                    if space is spaces[0] and value.__name__.startswith("entitype."):
                        spaces.append(vars(value))
                else:
                    yield f"{name}={xxhash.xxh3_64_hexdigest(pickle.dumps(value))}"


def _stored(folder: Path) -> list[Path]:
    """All that numba has written there, under whichever names."""
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.suffix != _SEAL)


def _seal(folder: Path) -> Path:
    """An empty file, named for the checksum of what numba has stored."""
    return folder / (fingerprint(list(map(checksum, _stored(folder)))) + _SEAL)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@cache
def _numba() -> Any:
    """Imported late, since a process that only plans or waits runs no kernel."""
    import numba
    from numba.extending import typeof_impl

    typeof_impl.register(_Kernel)(lambda called, context: typeof_impl(called.inner, context))
    return numba


@cache
def _machine() -> list[object]:
    """Hosts that share a home may differ in their processors."""
    from llvmlite import binding

    numba = _numba()
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    switches = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    return [sys.version, numba.__version__, processor, switches, _OPTIONS]
