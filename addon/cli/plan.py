"""From the files, folders and globs on a command line to pairs of input and output."""

import collections
import dataclasses
import glob
import itertools
import os
from pathlib import Path

from ..errors import PosewrightError
from ..scene.files.paths import ENDINGS, ending_of
from .arguments import Arguments


@dataclasses.dataclass(frozen=True)
class Route:
    input: Path
    output: Path | None
    named: bool
    """Whether this file alone was asked for, rather than being one of a batch."""


@dataclasses.dataclass(frozen=True)
class _Found:
    path: Path
    root: Path
    """The folder whose structure is kept."""


def plan(arguments: Arguments) -> list[Route]:
    """Each input once, with an output that is no input and no other's output."""
    folder = _output_folder(arguments)
    found = _find_all(arguments.files, skipping=folder)
    inputs = [one.path for one in found]
    named = _is_one_file(arguments.files)
    outputs: list[Path | None]
    if folder:
        outputs = [folder / name for name in _distinct_names(found, arguments.format)]
    elif arguments.format:
        raise PosewrightError("--format applies only when OUT is a folder.")
    elif arguments.output:
        outputs = [Path(arguments.output)]
        ending_of(Path(arguments.output))
    else:
        outputs = [path if arguments.in_place else None for path in inputs]
    reports = [path for path in (arguments.json, arguments.html) if path]
    for report in reports:
        if report.is_dir() or (folder and _real(report) == _real(folder)):
            raise PosewrightError(f"'{report}' is a folder. Give the report a file name.")
    _refuse_clashes(inputs, reports + [path for path in outputs if path and arguments.output])
    return [Route(*pair, named) for pair in zip(inputs, outputs, strict=True)]


def _output_folder(arguments: Arguments) -> Path | None:
    if arguments.output is None:
        return None
    output = Path(arguments.output)
    if output.is_dir():
        return output
    has_slash = arguments.output.endswith(("/", os.sep))
    # A name without an ending is a folder even for one input: the shell's glob may match just one.
    if output.suffix and not has_slash and _is_one_file(arguments.files):
        return None
    if output.exists() or (output.suffix.lower() in ENDINGS and not has_slash):
        raise PosewrightError(f"With several inputs, OUT must be a folder; '{output}' is a file.")
    return output


def _is_one_file(patterns: list[str]) -> bool:
    return len(patterns) == 1 and not Path(patterns[0]).is_dir() and not _is_glob(patterns[0])


def _is_glob(text: str) -> bool:
    return glob.escape(text) != text and not Path(text).exists()


def _find_all(patterns: list[str], skipping: Path | None) -> list[_Found]:
    unique: dict[Path, _Found] = {}
    for pattern in patterns:
        found = _find(pattern, skipping)
        if not found:
            raise PosewrightError(f"'{pattern}' matches no {', '.join(ENDINGS)} file.")
        for one in found:
            unique.setdefault(_real(one.path), one)
    return list(unique.values())


def _find(pattern: str, skipping: Path | None) -> list[_Found]:
    path = Path(pattern)
    if path.is_dir():
        root, paths = path, _matches(str(Path(glob.escape(pattern), "**", "*")))
    elif _is_glob(pattern):
        root = Path(*itertools.takewhile(lambda part: glob.escape(part) == part, path.parts))
        paths = _matches(pattern) + _matches(str(path / "**" / "*"))
    else:
        return [_Found(path, path.parent)]
    # An output folder inside an input folder holds the last run's results, not more inputs.
    if skipping and _real(root) in _real(skipping).parents:
        paths = [path for path in paths if _real(skipping) not in _real(path).parents]
    return [_Found(path, root) for path in paths]


def _matches(pattern: str) -> list[Path]:
    # Unlike Path.glob, this leaves out hidden files, such as the "._" companions of macOS.
    paths = map(Path, sorted(glob.iglob(pattern, recursive=True)))  # noqa: PTH207
    return [path for path in paths if path.suffix.lower() in ENDINGS and not path.is_dir()]


def _distinct_names(found: list[_Found], file_format: str | None) -> list[Path]:
    """Paths below the output folder, with more of each input's path where short ones clash."""
    names = [one.path.relative_to(one.root) for one in found]
    if len(set(names)) < len(names):
        shared = os.path.commonpath([_real(one.root) for one in found])
        names = [
            _real(one.root).relative_to(shared) / name
            for one, name in zip(found, names, strict=True)
        ]
    if file_format is None:
        return names
    stems = collections.Counter(name.with_suffix("") for name in names)
    return [
        Path(f"{name if stems[name.with_suffix('')] > 1 else name.with_suffix('')}.{file_format}")
        for name in names
    ]


def _refuse_clashes(inputs: list[Path], written: list[Path]) -> None:
    sources = {_identity(path) for path in inputs}
    taken = set()
    for path in written:
        real = _identity(path)
        if real in sources:
            raise PosewrightError(
                f"'{path}' is an input. Choose another output, or --in-place to overwrite inputs."
            )
        if real in taken:
            raise PosewrightError(f"Two outputs would be written to '{path}'. Rename one.")
        taken.add(real)


def _identity(path: Path) -> object:
    """The same for every name of a file, also where the file system ignores case."""
    if not path.exists():
        return _real(path)
    stat = path.stat()
    return stat.st_dev, stat.st_ino or _real(path)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
