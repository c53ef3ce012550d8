"""moto on loopback: an AWS that is not ours, which checks signatures and policies."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

from lab.process import Process
from lab.serving import free_port, is_listening
from lab.tools import environment
from lab.wait import wait_for

REGION = "us-east-1"


class Moto:
    def __init__(self, folder: Path) -> None:
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        # The three calls that make the administrator are the only ones left unchecked.
        env = environment(folder) | {"INITIAL_NO_AUTH_ACTION_COUNT": "3"}
        command = ["moto_server", "-H", "127.0.0.1", "-p", str(self._port)]
        self._process = Process(command, folder / "moto.log", env)
        self._keys = ("nobody", "nothing")
        wait_for(self._listens, "moto to listen", timeout=120)
        self._keys = self.add_user("admin", ["*"])

    def client(self, service: str) -> Any:
        """boto3's, as the administrator."""
        config = import_module("botocore.config").Config(proxies={}, defaults_mode="legacy")
        session = import_module("boto3").Session(*self._keys, region_name=REGION)
        return session.client(service, endpoint_url=self.url, config=config)

    def add_user(self, name: str, actions: list[str]) -> tuple[str, str]:
        """Its key and secret."""
        iam = self.client("iam")
        iam.create_user(UserName=name)
        iam.put_user_policy(UserName=name, PolicyName=name, PolicyDocument=policy(actions))
        made = iam.create_access_key(UserName=name)["AccessKey"]
        return made["AccessKeyId"], made["SecretAccessKey"]

    def environment(self, key_id: str, secret: str) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": key_id,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def close(self) -> None:
        self._process.kill()

    def _listens(self) -> bool:
        self._process.require_running()
        return is_listening(self._port)


def policy(actions: list[str]) -> str:
    statement = {"Effect": "Allow", "Action": actions, "Resource": "*"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})
