"""The lab's certificate authority."""

import ssl
from collections.abc import Sequence
from pathlib import Path

from lab.tools import Arg, environment, run

CURVE = "ec_paramgen_curve:P-256"
# Where real nodes find the lab, inside a network namespace of its own.
BRIDGE_ADDRESS = "10.77.0.1"


class Pki:
    """One authority, and one certificate for 127.0.0.1 that every lab server presents."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700)
        self._folder = folder
        self.ca, self._ca_key = self._make("ca", "/CN=convoy lab")
        self.server_cert, self.server_key = self._issue(
            "server", "/CN=lab", f"subjectAltName=IP:127.0.0.1,DNS:localhost,IP:{BRIDGE_ADDRESS}"
        )
        self.token_cert, self.token_key = self._make("tokens", "/CN=service accounts")

    def client_certificate(self, user: str, groups: Sequence[str] = ()) -> tuple[Path, Path]:
        """A certificate and its key, which the API server takes as that user."""
        subject = f"/CN={user}" + "".join(f"/O={group}" for group in groups)
        return self._issue(f"client-{user}", subject, "extendedKeyUsage=clientAuth")

    def server_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server_cert, self.server_key)
        return context

    def _issue(self, name: str, subject: str, extension: str) -> tuple[Path, Path]:
        signer: list[Arg] = ["-CA", self.ca, "-CAkey", self._ca_key]
        extensions = ["-addext", "basicConstraints=CA:FALSE", "-addext", extension]
        return self._make(name, subject, *signer, *extensions)

    def _make(self, name: str, subject: str, *options: Arg) -> tuple[Path, Path]:
        cert, key = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        run(
            *("openssl", "req", "-x509", "-days", "365", "-subj", subject, "-out", cert),
            *("-newkey", "ec", "-pkeyopt", CURVE, "-noenc", "-keyout", key),
            *options,
            env=environment(self._folder),
        )
        return cert, key
