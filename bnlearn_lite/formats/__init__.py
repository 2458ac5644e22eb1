"""Models in files. A file's format follows its extension."""

import importlib
from pathlib import Path
from types import ModuleType

from .. import limits
from ..errors import FileError, LimitError, concerning
from ..files import PathLike, accessing, check_writable, locate, replacing
from ..model.space import Model
from .size import check_bytes

# Each module has `read(content: bytes) -> Model` and, unless we only read its format,
# `write(model) -> Iterable[str]`.
MODULES = {
    ".json": "native",
    "": "native",
    ".bif": "bif",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
    ".xml": "xmlbif",
    ".net": "hugin",
    ".xdsl": "xdsl",
    ".dne": "netica",
}
READ_ONLY = (".dne",)


def read_model(path: PathLike) -> Model:
    file = locate(path, "networks")
    with accessing(path), open(file, "rb") as stream:
        too_long = file.stat().st_size > limits.FILE_BYTES
        content = b"" if too_long else stream.read(limits.FILE_BYTES + 1)  # a pipe tells no size
    with concerning(path):
        if too_long or len(content) > limits.FILE_BYTES:
            raise LimitError(f"the file is over {limits.FILE_BYTES >> 20} MB, the limit for a network.")
        return _module(file.suffix.lower() if file.suffix.lower() in MODULES else ".json").read(content)


def check_destination(path: PathLike) -> None:
    check_writable(path)
    writable = [suffix for suffix in MODULES if suffix not in READ_ONLY]
    if Path(path).suffix.lower() not in writable or str(path) == "-":
        raise FileError(f"{path}: a model's file name must end in {', '.join(filter(None, writable))}.")


def write_model(model: Model, path: PathLike) -> None:
    check_destination(path)
    with concerning(path), replacing(path) as stream:
        written = 0
        for piece in _module(Path(path).suffix.lower()).write(model):
            written += stream.write(piece.encode())
            check_bytes(written, model)


def _module(suffix: str) -> ModuleType:
    return importlib.import_module(f".{MODULES[suffix]}", __name__)
