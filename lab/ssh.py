"""OpenSSH keys, and a real sshd that serves the lab's Git repositories."""

import os
import pwd
import socket
import subprocess
from pathlib import Path

from lab.git import GitRepo
from lab.serving import Server
from lab.tools import environment, run


class SshKey:
    """A new Ed25519 key at that path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        options = ("-q", "-t", "ed25519", "-N", "", "-C", "")
        run("ssh-keygen", *options, "-f", path, env=environment(path.parent))
        self.private = path.read_text()
        self.public = Path(f"{path}.pub").read_text().strip()


class Sshd:
    """Lets the present account in with self.key, for Git alone. One sshd runs per connection."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        self.folder = folder
        self.key = SshKey(folder / "client")
        host_key = SshKey(folder / "host")
        self.log = folder / "sshd.log"
        self.log.touch()
        settings = (
            f"HostKey {host_key.path}",
            f"AuthorizedKeysFile {self.key.path}.pub",
            "AuthenticationMethods publickey",
            # The folder lies in a temporary one, which everybody may write to.
            "StrictModes no",
            "DisableForwarding yes",
            "PermitTTY no",
            "PermitUserRC no",
            "AcceptEnv GIT_PROTOCOL",
            'ForceCommand git shell -c "$SSH_ORIGINAL_COMMAND"',
        )
        (folder / "config").write_text("\n".join(settings) + "\n")
        if os.geteuid() == 0:
            # As root it insists on the empty folder that its system service would have made.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        self._server = Server(self._serve)
        self.known_hosts = f"[127.0.0.1]:{self._server.port} {host_key.public}\n"

    def url(self, repo: GitRepo) -> str:
        user = pwd.getpwuid(os.geteuid()).pw_name
        return f"ssh://{user}@127.0.0.1:{self._server.port}{repo.folder}"

    def close(self) -> None:
        self._server.close()

    def _serve(self, connection: socket.socket, *_: object) -> None:
        subprocess.run(
            ["/usr/sbin/sshd", "-i", "-f", self.folder / "config", "-E", self.log],
            env=environment(self.folder),
            stdin=connection.fileno(),
            stdout=connection.fileno(),
            check=False,
        )
