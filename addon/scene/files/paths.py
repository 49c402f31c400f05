"""Which files are accepted, and how an output appears whole or not at all."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ...errors import PosewrightError

ENDINGS = (".blend", ".bvh", ".fbx", ".glb", ".gltf")
MAX_FILE_BYTES = 4 * 2**30


def ending_of(path: Path) -> str:
    """The ending that names the file's format, in lower case."""
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise PosewrightError(
            f"'{path.name}' has no ending that Posewright knows. Use one of {', '.join(ENDINGS)}."
        )
    return ending


def check_readable(path: Path) -> None:
    """Refuse, without reading it, a file that cannot be an input."""
    if not path.is_file():
        raise PosewrightError(f"There is no file '{path}'.")
    ending_of(path)
    size = path.stat().st_size
    if size == 0:
        raise PosewrightError(f"'{path.name}' is empty.")
    if size > MAX_FILE_BYTES:
        raise PosewrightError(
            f"'{path.name}' is {size / 2**30:.1f} GB; the limit is {MAX_FILE_BYTES // 2**30} GB. "
            "Split it into shorter clips."
        )


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A hidden file to write, which becomes `path` if the block succeeds.

    It is in the same folder, so paths written relative to it stay true.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{_partial_prefix(path)}{os.getpid()}{path.suffix.lower()}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def discard_partial(path: Path, pid: int | None = None) -> None:
    """Remove what a process (any, by default) left when it died writing `path`."""
    for partial in path.parent.glob(f"{_partial_prefix(path)}{pid or '*'}.*"):
        partial.unlink(missing_ok=True)


def _partial_prefix(path: Path) -> str:
    return f".posewright-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}-"
