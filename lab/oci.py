"""A real OCI registry over TLS, and pushing charts and artifacts to it."""

import base64
import ctypes
import gzip
import hashlib
import io
import json
import ssl
import subprocess
import tarfile
import time
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qs, urlsplit

from lab.api import Json
from lab.files import Content, Files, to_yaml, write_files
from lab.pki import Pki
from lab.process import Process
from lab.serving import Exchange, free_port, is_listening, serve_http
from lab.tools import environment, run
from lab.wait import wait_for

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
FLUX_CONFIG = "application/vnd.cncf.flux.config.v1+json"
FLUX_LAYER = "application/vnd.cncf.flux.content.v1.tar+gzip"
USER = "lab"

# Its bytes, and its descriptor without digest and size.
type Layer = tuple[bytes, Json]


def digest_of(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def tar_gzip(files: Mapping[str, Content | Path]) -> bytes:
    """Names go in unchecked. A Path is the target of a symbolic link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            data = b"" if isinstance(content, Path) else to_yaml(content).encode()
            if isinstance(content, Path):
                entry.type, entry.linkname = tarfile.SYMTYPE, str(content)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), mtime=0)


def flux_layer(files: Mapping[str, Content | Path]) -> Layer:
    return tar_gzip(files), {"mediaType": FLUX_LAYER}


def _bcrypt(password: str) -> str:
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return bytes(crypt(password.encode(), b"$2b$04$" + b"." * 22)).decode()


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Registry:
    """Debian's docker-registry, which lets USER in with that password.

    With auth="token" it asks for tokens from token_service, which is on another port.
    """

    def __init__(
        self, folder: Path, pki: Pki, password: str, auth: Literal["basic", "token"]
    ) -> None:
        folder.mkdir()
        self.folder = folder
        self._pki = pki
        self._password = password
        self._basic = "Basic " + base64.b64encode(f"{USER}:{password}".encode()).decode()
        self._auth = auth
        self._tokens = serve_http(self._grant, pki.server_context())
        self.token_service = f"https://127.0.0.1:{self._tokens.port}"
        self.token_requests: list[str] = []
        port = free_port()
        self.host = f"127.0.0.1:{port}"
        self.url = f"oci://{self.host}"
        tls = {"certificate": str(pki.server_cert), "key": str(pki.server_key)}
        config = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
            "http": {"addr": self.host, "tls": tls},
            "auth": self._ask_for_password() if auth == "basic" else self._ask_for_tokens(),
        }
        write_files(folder, {"config.yaml": config})
        self._process = Process(
            ["docker-registry", "serve", folder / "config.yaml"],
            folder / "registry.log",
            environment(folder),
        )

        def ready() -> bool:
            self._process.require_running()
            return is_listening(port)

        wait_for(ready, "the registry to listen")

    def close(self) -> None:
        self._process.kill()
        self._tokens.close()

    def push_chart(self, path: str, chart: Files) -> None:
        """By `helm push`, to path/NAME."""
        env = environment(self.folder)
        source = write_files(self.folder / f"chart-{time.monotonic_ns()}", chart)
        run("helm", "package", source, "--destination", source, env=env)
        login = ("--username", USER, "--password", self._password, "--ca-file", self._pki.ca)
        run("helm", "push", next(source.glob("*.tgz")), f"{self.url}/{path}", *login, env=env)

    def push(self, name: str, tag: str, layers: Sequence[Layer]) -> str:
        """Return the manifest's digest."""
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self._upload(name, (b"{}", {"mediaType": FLUX_CONFIG})),
            "layers": [self._upload(name, layer) for layer in layers],
        }
        body = json.dumps(manifest).encode()
        self._send("PUT", name, f"https://{self.host}/v2/{name}/manifests/{tag}", body, MANIFEST)
        return digest_of(body)

    def blob_file(self, digest: str) -> Path:
        """Where the registry keeps a layer or a manifest, and serves it from unchecked."""
        name = digest.removeprefix("sha256:")
        return self.folder / "data/docker/registry/v2/blobs/sha256" / name[:2] / name / "data"

    def _upload(self, name: str, layer: Layer) -> Json:
        data, descriptor = layer
        place = self._send("POST", name, f"https://{self.host}/v2/{name}/blobs/uploads/")
        self._send("PUT", name, f"{place}&digest={digest_of(data)}", data)
        return descriptor | {"digest": digest_of(data), "size": len(data)}

    def _send(
        self,
        method: str,
        name: str,
        url: str,
        body: bytes = b"",
        content_type: str = "application/octet-stream",
    ) -> str:
        """Return the reply's Location."""
        scope = f"repository:{name}:pull,push"
        login = self._basic if self._auth == "basic" else f"Bearer {self.token([scope])}"
        headers = {"Authorization": login, "Content-Type": content_type}
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self._pki.ca)),
        )
        with opener.open(urllib.request.Request(url, body, headers, method=method)) as reply:
            return str(reply.headers["Location"])

    def _ask_for_password(self) -> Json:
        path = self.folder / "htpasswd"
        path.write_text(f"{USER}:{_bcrypt(self._password)}\n")
        return {"htpasswd": {"realm": "lab", "path": str(path)}}

    def _ask_for_tokens(self) -> Json:
        run(
            *("openssl", "req", "-x509", "-subj", "/CN=tokens", "-newkey", "rsa:2048", "-noenc"),
            *("-keyout", self.folder / "tokens.key", "-out", self.folder / "tokens.crt"),
            env=environment(self.folder),
        )
        names = {"realm": f"{self.token_service}/token", "service": "lab", "issuer": "lab"}
        return {"token": names | {"rootcertbundle": str(self.folder / "tokens.crt")}}

    def token(self, scopes: Sequence[str]) -> str:
        """One that the registry takes, for scopes such as "repository:NAME:pull"."""
        certificate = ssl.PEM_cert_to_DER_cert((self.folder / "tokens.crt").read_text())
        header = {"typ": "JWT", "alg": "RS256", "x5c": [base64.b64encode(certificate).decode()]}
        access = [
            {"type": kind, "name": name, "actions": actions.split(",")}
            for kind, name, actions in (scope.split(":") for scope in scopes)
        ]
        claims = {"iss": "lab", "aud": "lab", "exp": int(time.time()) + 3600, "access": access}
        signed = ".".join(_base64url(json.dumps(part).encode()) for part in (header, claims))
        signature = subprocess.check_output(
            ["openssl", "dgst", "-sha256", "-sign", self.folder / "tokens.key"],
            input=signed.encode(),
            env=environment(self.folder),
        )
        return f"{signed}.{_base64url(signature)}"

    def _grant(self, exchange: Exchange) -> None:
        """Without a login it grants the pulling of what is under public/."""
        login = exchange.headers["Authorization"] or ""
        self.token_requests.append(login)
        query = parse_qs(urlsplit(exchange.path).query)
        scopes = " ".join(query.get("scope", [])).split()
        if exchange.command != "GET":
            exchange.reply(404, b"")
        elif login and login != self._basic:
            exchange.reply(401, b"")
        else:
            public = [
                s for s in scopes if s.startswith("repository:public/") and s.endswith(":pull")
            ]
            token = self.token(scopes if login else public)
            exchange.reply(200, json.dumps({"token": token}).encode())
