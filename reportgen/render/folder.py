"""Putting a report's files in place, so that a failed or killed build leaves the earlier report whole."""

from __future__ import annotations

import ctypes
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from reportgen.model.errors import InputError
from reportgen.model.folders import MANIFEST_NAME, holds_report

_STAGING_MARK = ".reportgen-new-"
# What a checkout of an empty Pages branch, or a file browser, leaves in a folder that is otherwise empty.
_HARMLESS = {".git", ".gitkeep", ".gitignore", ".nojekyll", ".DS_Store"}
_OTHER_FOLDER = "Give another folder with -o."
_AT_FDCWD = -100
_EXCHANGE = 2


def check_folder(folder: Path) -> None:
    """Raise an InputError unless a report may be written to `folder`."""
    if not os.path.lexists(folder) or holds_report(folder):
        return
    try:
        others = sorted(e.name for e in folder.iterdir() if e.name not in _HARMLESS and _STAGING_MARK not in e.name)
    except OSError as error:
        raise InputError(f"it cannot hold a report ({error.strerror}).", None, _OTHER_FOLDER, str(folder)) from None
    if others:
        cause = f'this folder holds other things, such as "{others[0]}", and no earlier report.'
        raise InputError(cause, None, "Give an empty or new folder with -o.", str(folder))


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace the report in `folder` with `files`, and keep whatever else is there."""
    check_folder(folder)
    files = {**files, MANIFEST_NAME: "".join(f"{name}\n" for name in sorted(files)).encode()}
    try:
        target = folder.resolve()
        earlier = _earlier_files(target, files, str(folder))
        target.parent.mkdir(parents=True, exist_ok=True)
        if _can_swap(target):
            _swap_in(target, files, earlier)
        else:
            _replace_in_place(target, files, earlier)
    except OSError as error:
        cause = f"the report cannot be written ({error.strerror or error}). An earlier report there is unchanged."
        raise InputError(cause, None, "Make room there, or give another folder with -o.", str(folder)) from None


def _earlier_files(folder: Path, files: Mapping[str, bytes], shown: str) -> set[str]:
    manifest = folder / MANIFEST_NAME
    if not manifest.is_file():
        return set(files)
    listed = manifest.read_text("utf-8", "replace").splitlines()
    earlier = {name for name in listed if not name.startswith("/") and ".." not in PurePosixPath(name).parts}
    earlier |= {MANIFEST_NAME, ".nojekyll"}
    if taken := sorted(name for name in files if name not in earlier and os.path.lexists(folder / name)):
        cause = f'the report would replace "{taken[0]}", which reportgen did not write.'
        raise InputError(cause, None, "Move that file, or give another folder with -o.", shown)
    return earlier


def _can_swap(folder: Path) -> bool:
    """A mount point cannot be renamed, and a shell that stands in the folder would be left in a deleted one."""
    return os.access(folder.parent, os.W_OK) and not os.path.ismount(folder) and not Path.cwd().is_relative_to(folder)


def _staged(parent: Path, prefix: str, files: Mapping[str, bytes]) -> Path:
    staging = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    try:
        for name, content in files.items():
            path = staging / "new" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    return staging


def _swap_in(folder: Path, files: Mapping[str, bytes], earlier: set[str]) -> None:
    staging = _staged(folder.parent, f".{folder.name}{_STAGING_MARK}", files)
    new, old = staging / "new", staging / "old"
    try:
        if folder.exists():
            _carry_over(folder, new, earlier)
            shutil.copymode(folder, new)
            if _exchange(new, folder):
                return
            folder.rename(old)
        new.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(staging, ignore_errors=True)


def _carry_over(folder: Path, new: Path, earlier: set[str]) -> None:
    """Link the user's own files, such as CNAME or .git, into the new folder."""

    def ours(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(parent, name).relative_to(folder).as_posix() in earlier]

    def link(source: str, target: str) -> None:
        try:
            os.link(source, target)
        except OSError:
            shutil.copy2(source, target)

    shutil.copytree(folder, new, symlinks=True, ignore=ours, copy_function=link, dirs_exist_ok=True)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can."""
    if sys.platform not in ("linux", "darwin"):
        return False
    library = ctypes.CDLL(None)
    paths = os.fsencode(first), os.fsencode(second)
    if hasattr(library, "renameat2"):
        return bool(library.renameat2(_AT_FDCWD, paths[0], _AT_FDCWD, paths[1], _EXCHANGE) == 0)
    return hasattr(library, "renamex_np") and library.renamex_np(*paths, _EXCHANGE) == 0


def _replace_in_place(folder: Path, files: Mapping[str, bytes], earlier: set[str]) -> None:
    """Everything is written before anything is replaced, which leaves only the renames exposed to a kill."""
    staging = _staged(folder, _STAGING_MARK, files)
    try:
        for name in sorted(files, key=lambda name: name != MANIFEST_NAME):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / "new" / name).replace(folder / name)
        for name in earlier - files.keys():
            with suppress(OSError):
                if (folder / name).parent.resolve().is_relative_to(folder):
                    (folder / name).unlink()
    finally:
        shutil.rmtree(staging, ignore_errors=True)
