"""Damages a running controller's disk cache."""

import shutil
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path

from chaos.history import DAMAGED, STAMP


def damage(cache: Path, kind: str, name: str) -> bool:
    """Does that kind of CACHE_FAULTS to the files of that name. Returns whether there were any.

    A controller that has just started has none, and may be removing those of the last.
    """
    with suppress(OSError, subprocess.CalledProcessError):
        files = [file for ref in cache.rglob("refs/last") for file in _loosen(ref.parents[1], name)]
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


def _loosen(repository: Path, name: str) -> list[Path]:
    """Turns its packs into a file for each object, and gives those of the files of that name."""

    def git(*words: str, given: bytes = b"") -> str:
        command = ["git", "--git-dir", str(repository), *words]
        return subprocess.run(command, input=given, capture_output=True, check=True).stdout.decode()

    packs = sorted(repository.glob("objects/pack/*.pack"))
    contents = [pack.read_bytes() for pack in packs]
    shutil.rmtree(repository / "objects" / "pack")
    for content in contents:
        git("unpack-objects", "-q", given=content)
    entries = (line.split() for line in git("ls-tree", "-r", "refs/last").splitlines())
    ids = [entry[2] for entry in entries if Path(entry[3]).name == name]
    return [repository / "objects" / each[:2] / each[2:] for each in ids]


def _spoil(file: Path) -> None:
    """It stays an object that git reads, with a manifest that the witness can tell by its stamp."""
    lines = zlib.decompress(file.read_bytes()).partition(b"\0")[2].decode().splitlines()
    spoilt = [f"    {STAMP}: {DAMAGED}" if STAMP in line else line for line in lines]
    text = ("\n".join(spoilt) + "\n").encode()
    file.chmod(0o600)
    file.write_bytes(zlib.compress(b"blob %d\0" % len(text) + text))
