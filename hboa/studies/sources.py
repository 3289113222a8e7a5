"""The user's files that a study's results depend on, and their hashes."""

import ast
import hashlib
import os
import sys
from collections.abc import Collection, Iterator
from pathlib import Path


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def imported_digests(files: Collection[str], folder: Path) -> dict[str, str]:
    """The hash of each local module that these Python files import, at any depth.

    Sources are read rather than watched, since an import in a function may run only on a worker.
    """
    named = {(folder / file).resolve() for file in files}
    added = [Path(entry).resolve() for entry in sys.path]
    roots = {folder, *((folder / file).parent for file in files)}
    roots |= {root for root in added if root.is_relative_to(folder) and not _is_installed(root)}
    found, unread = set(named), list(named)
    while unread:
        new = {path.resolve() for path in _imported(unread.pop(), roots) if path.is_file()} - found
        found |= new
        unread += new
    return {
        Path(os.path.relpath(path, folder)).as_posix(): digest_of(path)
        for path in sorted(found - named)
    }


def _is_installed(root: Path) -> bool:
    """Python's own library, or an environment's, may lie inside the study's folder."""
    library = Path(os.__file__).resolve().parent
    return root.is_relative_to(library) or root.name in ("site-packages", "dist-packages")


def _imported(file: Path, roots: set[Path]) -> Iterator[Path]:
    """Every file that one of this file's imports could run."""
    for level, name in _import_names(file):
        parts = name.split(".")
        if level == 0 and parts[0] == "hboa":  # Each record has its release.
            continue
        for root in file.parents[level - 1 : level] if level else roots:
            for depth in range(1, len(parts) + 1):
                yield root.joinpath(*parts[:depth], "__init__.py")
                yield root.joinpath(*parts[: depth - 1], f"{parts[depth - 1]}.py")


def _import_names(file: Path) -> Iterator[tuple[int, str]]:
    """Each dotted name, with the number of dots before it."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return  # Whatever imports it will say so.
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((0, alias.name) for alias in names)
            case ast.ImportFrom(module, names, level):
                prefix = f"{module}." if module else ""
                yield from ((level, prefix + alias.name) for alias in names)
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ):
                yield 0, name
