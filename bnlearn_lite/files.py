"""Finding, decoding and safely replacing files."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from . import limits
from .errors import FileError, LimitError, quoted

PathLike = str | os.PathLike[str]


def locate(path: PathLike, kind: Literal["networks", "datasets"]) -> Path:
    """The file at this path or, failing that, the bundled example of this name."""
    if os.path.exists(path):
        return Path(path)
    # A wheel holds the examples inside the package, a checkout beside it.
    package = Path(__file__).parent
    folder = package / kind if (package / kind).is_dir() else package.parent / kind
    examples = {file.stem: file for file in folder.glob("*.json" if kind == "networks" else "*.csv")}
    if str(path) not in examples:
        raise FileError(f"{path}: there is no such file. The bundled {kind} are: {', '.join(sorted(examples))}.")
    return examples[str(path)]


def detect_encoding(sample: bytes) -> str:
    """Whether whole lines of text are UTF-8, UTF-16 or Windows-1252."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # The library ranks by how like prose the result looks, which takes a lone "≥" in UTF-8 for three letters.
    best = next((m for m in matches if "utf_8" in m.could_be_from_charset and 0 not in sample[:4]), matches.best())
    if best is None:
        raise FileError(
            "this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or for data give --encoding."
        )
    return best.encoding


def decode(content: bytes) -> str:
    """A whole file as text, without its byte-order mark."""
    return content.decode(detect_encoding(content)).removeprefix("\ufeff")


@contextmanager
def accessing(path: PathLike, verb: str = "read") -> Iterator[None]:
    """Turn the operating system's errors into refusals that name the file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"{path}: cannot {verb} it: {error.strerror or error}.") from None


def read_bounded(path: PathLike, name: PathLike) -> bytes:
    """A whole file of a model or of settings."""
    with accessing(name), open(path, "rb") as stream:
        too_long = os.path.getsize(path) > limits.FILE_BYTES
        content = b"" if too_long else stream.read(limits.FILE_BYTES + 1)  # a pipe tells no size
    if too_long or len(content) > limits.FILE_BYTES:
        raise LimitError(f"{name}: the file is over {limits.FILE_BYTES >> 20} MB, the limit.")
    return content


def check_writable(path: PathLike) -> None:
    """Refuse before long work rather than after it."""
    if os.path.isdir(path) or not str(path):
        raise FileError(f"{path}: this is a folder. Name a file to write.")
    if not Path(path).parent.is_dir():
        raise FileError(f"{path}: cannot write it: there is no folder {quoted(Path(path).parent)}.")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the path's place only once it is written in full."""
    check_writable(path)
    with accessing(path, "write"):
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
            with open(path, "wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
        try:
            with open(draft, "xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: PathLike, pattern: str) -> Iterator[Path]:
    """A folder that takes the path's place once it is complete. It replaces only a folder of files like its own."""
    target = Path(os.path.realpath(path))
    with accessing(path, "write"):
        if target.exists() and not (
            target.is_dir() and all(f.is_file() and f.match(pattern) for f in target.iterdir())
        ):
            raise FileError(f"{path}: this holds something other than an earlier answer. Name a new folder.")
        draft, old = (target.with_name(f".{secrets.token_hex(8)}.tmp") for _ in range(2))
        draft.mkdir()
        try:
            yield draft
            for leftover in draft.glob(".*.tmp"):  # of a worker that died
                leftover.unlink()
            if target.exists():
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            for folder in (draft, old):
                shutil.rmtree(folder, ignore_errors=True)
