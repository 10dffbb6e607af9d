"""Public names that a package imports at first use, so that `--help` loads no heavy library."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_imports(package: str, **modules: str) -> Callable[[str], Any]:
    """A `__getattr__` for the package. Each keyword is a name, and the submodule that has it."""

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return get
