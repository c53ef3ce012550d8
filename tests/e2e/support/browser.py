"""Headless Chromium, driven through ChromeDriver's WebDriver protocol."""

import base64
import http.client
import json
import os
import re
import shutil
from contextlib import closing
from pathlib import Path
from typing import Any

from lab.api import Json
from lab.process import Process
from lab.tools import environment
from lab.wait import wait_for

# WebDriver's codes for keys that have no character.
TAB, ENTER, ESCAPE, RIGHT, DOWN = "\ue004", "\ue007", "\ue00c", "\ue014", "\ue015"

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--no-first-run",
    # It ends when the pipe does, so it cannot outlive its driver.
    "--remote-debugging-pipe",
    # Nothing leaves the machine.
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
PATIENCE = 60


def _program(name: str) -> str:
    if not (path := shutil.which(name)):
        raise RuntimeError(f"{name} is not on PATH; Debian has it in chromium and chromium-driver")
    return path


class Browser:
    def __init__(self, folder: Path) -> None:
        command = [_program("chromedriver"), "--port=0"]
        self._driver = Process(command, folder / "chromedriver.log", environment(folder))
        self._port = wait_for(self._listening_port, "ChromeDriver to listen", PATIENCE)
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        flags = [*FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}"]
        wanted = {
            "goog:chromeOptions": {"binary": _program("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
        }
        self._session = "/session"
        opened = self._call("POST", "", {"capabilities": {"alwaysMatch": wanted}})
        self._session += f"/{opened['sessionId']}"
        self.emulate()

    def visit(self, url: str) -> None:
        self._call("POST", "/url", {"url": url})

    def run(self, script: str, *arguments: object) -> Any:
        """The body of a function, which may return a promise."""
        return self._call("POST", "/execute/sync", {"script": script, "args": arguments})

    def texts(self, selector: str) -> list[str]:
        """What the reader sees of each element that matches."""
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.innerText)"
        return list(self.run(script, selector))

    def wait_text(self, selector: str, *words: str) -> str:
        """The text of the first match that has all the words, once there is one."""
        __tracebackhide__ = True

        def shown() -> list[str]:
            texts = self.texts(selector)
            found = [text for text in texts if all(word in text for word in words)]
            assert found, texts or self.texts("body")
            return found

        return wait_for(shown, f"{selector} to show {words}", PATIENCE)[0]

    def click(self, selector: str) -> None:
        self.wait_text(selector)
        found = self._call("POST", "/element", {"using": "css selector", "value": selector})
        (element,) = found.values()
        self._call("POST", f"/element/{element}/click", {})

    def press(self, keys: str) -> None:
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self._call("POST", "/actions", {"actions": [keyboard]})

    def emulate(self, width: int = 1280, height: int = 800, scheme: str = "light") -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", screen)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.devtools("Emulation.setEmulatedMedia", {"features": [preference]})

    def devtools(self, command: str, parameters: Json) -> Any:
        return self._call("POST", "/goog/cdp/execute", {"cmd": command, "params": parameters})

    def screenshot(self, file: Path) -> None:
        file.write_bytes(base64.b64decode(self._call("GET", "/screenshot")))

    def faults(self) -> list[str]:
        """Script errors and breaches of the content policy since the last call."""
        entries = self._call("POST", "/se/log", {"type": "browser"})
        severe = [entry for entry in entries if entry["level"] == "SEVERE"]
        return [entry["message"] for entry in severe if entry["source"] != "network"]

    def close(self) -> None:
        try:
            self._call("DELETE", "")
        finally:
            self._driver.stop()

    def _listening_port(self) -> int:
        self._driver.require_running()
        return int(re.findall(r"started successfully on port (\d+)\.", self._driver.output)[0])

    def _call(self, method: str, path: str, body: Json | None = None) -> Any:
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=180)) as driver:
            driver.request(method, self._session + path, None if body is None else json.dumps(body))
            reply = driver.getresponse()
            value = json.load(reply)["value"]
        if reply.status != 200:
            raise RuntimeError(f"WebDriver {path}: {value['message']}")
        return value
