"""The server for the lab's Git and Helm repositories."""

import base64
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lab.git import GitRepo, serve_git, serve_git_daemon
from lab.helm import HelmRepo
from lab.pki import Pki
from lab.serving import Exchange, Server, serve_http


class Sources:
    """Serves folder/git/NAME and folder/charts/NAME at those paths, over HTTP and HTTPS.

    Git repositories are also at daemon_url/git/NAME, where no login is asked for.
    """

    def __init__(self, folder: Path, pki: Pki) -> None:
        folder.mkdir()
        self.folder = folder.resolve()
        self.requests: list[str] = []
        self._logins: dict[str, str] = {}
        self._plain = serve_http(self._route)
        self._secure = serve_http(self._route, pki.server_context())
        self._daemon = Server(partial(serve_git_daemon, self.folder))
        self.daemon_url = f"git://127.0.0.1:{self._daemon.port}"
        self.url = f"http://127.0.0.1:{self._plain.port}"
        self.tls_url = f"https://127.0.0.1:{self._secure.port}"

    def git_repo(self, name: str, login: str | None = None, tls: bool = False) -> GitRepo:
        """A new repository. It demands the login, if given: "user:password" or "Bearer TOKEN"."""
        return GitRepo(*self._place(f"git/{name}", login, tls))

    def helm_repo(self, name: str, login: str | None = None, tls: bool = False) -> HelmRepo:
        return HelmRepo(*self._place(f"charts/{name}", login, tls))

    def set_login(self, path: str, login: str) -> None:
        """Change what "git/NAME" or "charts/NAME" demands."""
        basic = "Basic " + base64.b64encode(login.encode()).decode()
        self._logins[path] = login if login.startswith("Bearer ") else basic

    def close(self) -> None:
        for server in (self._plain, self._secure, self._daemon):
            server.close()

    def _place(self, path: str, login: str | None, tls: bool) -> tuple[Path, str]:
        if login:
            self.set_login(path, login)
        return self.folder / path, f"{self.tls_url if tls else self.url}/{path}"

    def _route(self, exchange: Exchange) -> None:
        self.requests.append(f"{exchange.command} {exchange.path}")
        parts = unquote(urlsplit(exchange.path).path).split("/")[1:]
        login = self._logins.get("/".join(parts[:2]))
        file = self.folder.joinpath(*parts)
        if any(part in ("", ".", "..") for part in parts):
            exchange.reply(404, b"not found\n")
        elif login and exchange.headers["Authorization"] != login:
            exchange.reply(401, b"unauthorized\n", {"WWW-Authenticate": 'Basic realm="lab"'})
        elif parts[0] == "git":
            serve_git(self.folder, exchange)
        elif file.is_file():
            exchange.reply(200, file.read_bytes())
        else:
            exchange.reply(404, b"not found\n")
