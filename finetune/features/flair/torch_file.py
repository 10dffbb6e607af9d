"""The data in a `torch.save` file, read without importing or calling anything that it names.

Torch's own `weights_only` reader takes neither Flair's classes nor its pickle protocol.
"""

import pickle
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import torch
from torch import Tensor

_OLD_MAGIC = 0x1950A86A20F9469CFC6C
_TYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


class Placeholder(dict[Any, Any]):
    """Stands in for an object of any class. `state` is what the pickle would have set in it."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        super().__init__()

    def __setstate__(self, state: Any) -> None:
        self.state = state


@dataclass
class _Storage:
    dtype: torch.dtype
    content: bytes = b""


@dataclass
class StoredTensor:
    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def tensor(self) -> Tensor:
        numbers = torch.frombuffer(bytearray(self.storage.content), dtype=self.storage.dtype)
        return numbers.as_strided(self.shape, self.strides, self.offset)


def read_torch_file(path: Path) -> Any:
    """Return plain values, `StoredTensor`s and `Placeholder`s. A bad file raises ValueError."""
    try:
        with path.open("rb") as file:
            return _read_zip(file) if file.peek(2).startswith(b"PK") else _read_stream(file)
    except OSError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise ValueError(str(error) or type(error).__name__) from None


def _read_zip(file: IO[bytes]) -> Any:
    with zipfile.ZipFile(file) as archive:
        root = archive.namelist()[0].partition("/")[0]
        reader = _SafeUnpickler(archive.open(f"{root}/data.pkl"))
        value = reader.load()
        for key, storage in reader.storages.items():
            storage.content = archive.read(f"{root}/data/{key}")
    return value


def _read_stream(file: IO[bytes]) -> Any:
    """Read the layout from before torch 1.6: five pickles, then each storage after its length."""
    if _SafeUnpickler(file).load() != _OLD_MAGIC:
        raise ValueError("torch did not write it")
    for _ in ("protocol", "system"):
        _SafeUnpickler(file).load()
    reader = _SafeUnpickler(file)
    value = reader.load()
    for storage in map(reader.storages.__getitem__, _SafeUnpickler(file).load()):
        size = int.from_bytes(file.read(8), "little") * storage.dtype.itemsize
        storage.content = file.read(size)
        if not 0 < size == len(storage.content):
            raise ValueError("it is cut short")
    return value


class _SafeUnpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.storages: dict[str, _Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "torch" and name in _TYPES:
            return _TYPES[name]
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *fields: StoredTensor(*fields[:4])
            case "_codecs", "encode":  # how protocol 2 spells bytes
                return lambda text, _: text.encode("latin-1")
        # A new class each time, since a pickle can set its attributes.
        return type("Inert", (Placeholder,), {})

    def persistent_load(self, reference: Any) -> _Storage:
        _, dtype, key, *_ = reference
        return self.storages.setdefault(key, _Storage(dtype))
