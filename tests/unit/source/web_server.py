"""Serves the current folder on a loopback port, with ETags, and logs to requests.log.

/private/PATH needs the login reader:"s3 cret", and /moved/PORT/PATH redirects to that port.
Each line "STATUS [RETRY-AFTER]" of PATH.busy is the answer to one request for PATH.
A file whose name includes the query is preferred.
"""

import base64
import hashlib
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

LOGIN = "Basic " + base64.b64encode(b"reader:s3 cret").decode()


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        who = "login" if "Authorization" in self.headers else "anonymous"
        with Path("requests.log").open("a") as log:
            print(status, who, self.path, file=log)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        path = self.path.removeprefix("/private")
        file = Path(path.lstrip("/"))
        if not file.is_file():
            file = Path(urlsplit(path).path.lstrip("/"))
        busy = Path(f"{file}.busy")
        if path != self.path and self.headers["Authorization"] != LOGIN:
            self.answer(401, {"WWW-Authenticate": 'Basic realm="test"'})
        elif path.startswith("/moved/"):
            self.answer(302, {"Location": "http://127.0.0.1:" + path.removeprefix("/moved/")})
        elif ".." in file.parts or not file.is_file():
            self.answer(404, {})
        elif file.suffix == ".tgz" and "application/gzip" not in self.headers["Accept"]:
            self.answer(406, {})
        elif busy.is_file() and busy.read_text():
            first, _, rest = busy.read_text().partition("\n")
            busy.write_text(rest)
            status, _, pause = first.partition(" ")
            self.answer(int(status), {"Retry-After": pause} if pause else {})
        else:
            body = file.read_bytes()
            etag = f'"{hashlib.sha256(body).hexdigest()}"'
            if self.headers["If-None-Match"] == etag:
                self.answer(304, {"ETag": etag})
            else:
                self.answer(200, {"ETag": etag}, body)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
