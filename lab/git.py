"""Git repositories to commit to, and Git's two anonymous protocols for them."""

import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from lab.files import Files, write_files
from lab.serving import Exchange
from lab.tools import environment, run


class GitRepo:
    """A work tree on branch main. The server reads it directly, so a commit is also a push."""

    def __init__(self, folder: Path, url: str) -> None:
        self.folder = folder
        self.url = url
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Lab")
        self.git("config", "user.email", "lab@example.com")
        # As the big hosts do, so that a commit can be fetched by its id.
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")

    def git(self, *args: str) -> str:
        return run("git", "-C", self.folder, *args, env=environment(self.folder.parent)).strip()

    def commit(self, files: Files | None = None, message: str = "Change") -> str:
        """Commit these files (None removes one) and all else in the folder; return the id."""
        write_files(self.folder, files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def link(self, path: str, url: str, commit: str) -> str:
        """Commit a submodule, without fetching it; return the id."""
        (self.folder / path).mkdir(parents=True, exist_ok=True)
        for key, value in (("path", path), ("url", url)):
            self.git("config", "--file=.gitmodules", "--", f"submodule.{path}.{key}", value)
        self.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        return self.commit()

    def sign_with(self, key: Path | None) -> None:
        """Sign later commits with that ssh key, or not at all."""
        self.git("config", "gpg.format", "ssh")
        self.git("config", "user.signingKey", str(key or ""))
        self.git("config", "commit.gpgSign", str(key is not None))


def serve_git(root: Path, exchange: Exchange) -> None:
    """Answer through `git http-backend`, which is a CGI program."""
    url = urlsplit(exchange.path)
    cgi = {
        "GIT_PROJECT_ROOT": str(root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": exchange.headers.get("Git-Protocol", ""),
        "REQUEST_METHOD": exchange.command,
        "PATH_INFO": url.path,
        "QUERY_STRING": url.query,
        "CONTENT_TYPE": exchange.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(exchange.body)),
        "HTTP_CONTENT_ENCODING": exchange.headers.get("Content-Encoding", ""),
    }
    answer = subprocess.run(
        ["git", "http-backend"],
        env={**environment(root), **cgi},
        input=exchange.body,
        capture_output=True,
        check=False,
    ).stdout
    head, _, body = answer.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    exchange.reply(int(headers.pop("Status", "200")[:3]), body, headers)


def serve_git_daemon(root: Path, connection: socket.socket, *_: object) -> None:
    """Answer one git:// connection."""
    subprocess.run(
        [
            "git",
            "daemon",
            "--inetd",
            "--log-destination=none",
            "--export-all",
            f"--base-path={root}",
        ],
        env=environment(root),
        stdin=connection.fileno(),
        stdout=connection.fileno(),
        check=False,
    )
