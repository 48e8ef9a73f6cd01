"""Files are written as drafts beside their destination, and then renamed into place."""

import contextlib
import filecmp
import itertools
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path


@contextlib.contextmanager
def draft_for(path: Path) -> Iterator[Path]:
    """The same name in a private folder, which is removed afterwards with all that it holds."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise ValueError(f"cannot write {path}: it is not a file in a folder that exists")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".axismap-") as folder:
        yield Path(folder, path.name)


def harmless_path(draft: Path, wanted: Path) -> Path:
    """The first of a.data, a.1.data, a.2.data and so on that is free or equal to the draft."""
    numbered = (wanted.with_suffix(f".{n}{wanted.suffix}") for n in itertools.count(1))
    return next(
        path
        for path in itertools.chain([wanted], numbered)
        if not os.path.lexists(path)
        or (path.is_file() and not path.is_symlink() and filecmp.cmp(draft, path, shallow=False))
    )


def publish(draft: Path, path: Path, sources: Iterable[Path]) -> None:
    """Renames the draft to `path`, once its contents are on the disk.

    A file that is replaced keeps its mode and group. A new one is no more open than its `sources`.
    """
    with _synced(draft):
        if path.exists():
            mode = path.stat().st_mode
            try:
                os.chown(draft, -1, path.stat().st_gid)
            except OSError:  # another group must not gain that group's rights
                mode &= ~stat.S_IRWXG
        else:
            mode = draft.stat().st_mode
            for source in sources:
                mode &= source.stat().st_mode | stat.S_IWUSR
        draft.chmod(stat.S_IMODE(mode))
    with _synced(path.parent):
        os.replace(draft, path)


@contextlib.contextmanager
def _synced(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
