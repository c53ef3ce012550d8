"""Helm repositories to publish charts to."""

import tempfile
from pathlib import Path

from lab.files import Files, write_files
from lab.tools import Arg, environment, run


class HelmRepo:
    """A folder of packaged charts and their index, whose links are relative."""

    def __init__(self, folder: Path, url: str) -> None:
        self.folder = folder
        self.url = url
        folder.mkdir(parents=True)
        self._helm("repo", "index", folder)

    def publish(self, chart: Path | Files, version: str | None = None) -> None:
        """Package a chart, given as a folder or as its files, and index it."""
        with tempfile.TemporaryDirectory() as scratch:
            source = chart if isinstance(chart, Path) else write_files(Path(scratch), chart)
            override = ["--version", version] if version else []
            self._helm("package", source, "--destination", self.folder, *override)
        self._helm("repo", "index", self.folder)

    def _helm(self, *args: Arg) -> None:
        run("helm", *args, env=environment(self.folder.parent))
