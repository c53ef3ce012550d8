"""Damages a running controller's disk cache."""

import shutil
from contextlib import suppress
from pathlib import Path

from chaos.history import DAMAGED, STAMP


def damage(cache: Path, kind: str, pattern: str) -> bool:
    """Does that kind of CACHE_FAULTS to the files of that name. Returns whether there were any.

    A controller that has just started has none, and may be removing those of the last.
    """
    with suppress(FileNotFoundError):
        files = list(cache.rglob(pattern))
        if kind == "cache-removed":
            shutil.rmtree(cache, ignore_errors=True)
        elif kind == "cache-file-deleted":
            for file in files:
                file.unlink()
        else:
            for file in files:
                _spoil(file)
        return bool(files)
    return False


def _spoil(file: Path) -> None:
    """It stays a valid manifest, whose object the witness can tell by its stamp."""
    lines = file.read_text().splitlines()
    spoilt = [f"    {STAMP}: {DAMAGED}" if STAMP in line else line for line in lines]
    file.chmod(0o600)
    file.write_text("\n".join(spoilt) + "\n")
