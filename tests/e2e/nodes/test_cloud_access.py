"""How each provider proves who it is. Every server here is the test's own, on loopback."""

import json
import ssl
import time
from contextlib import closing
from urllib.parse import parse_qsl

import pytest

from lab.cloud import Cloud
from lab.cloud_machines import Refusal
from lab.files import write_files
from lab.pods import timestamp
from lab.serving import serve_http
from lab.wait import wait_for

ROLES = "/latest/meta-data/iam/security-credentials/"


class Issuer:
    """STS, the agent of a container and the metadata service in one. Keys are key1, key2..."""

    def __init__(self):
        self.lifetime = 3600
        self.down = False
        self.metadata_tokens = True
        self.proofs = []
        self.server = serve_http(self._answer)
        self.url = f"http://127.0.0.1:{self.server.port}"

    def _keys(self, proof, token_name):
        self.proofs.append(proof)
        return {
            "AccessKeyId": f"key{len(self.proofs)}",
            "SecretAccessKey": "hidden",
            token_name: "session+/=",
            "Expiration": timestamp(time.time() + self.lifetime),
        }

    def _answer(self, exchange):
        headers, token = exchange.headers, exchange.headers["x-aws-ec2-metadata-token"]
        status, text = 200, ""
        if self.down:
            status = 500
        elif exchange.path == "/":
            form = dict(parse_qsl(exchange.body.decode()))
            action = form["Action"]
            keys = self._keys(form | {"signed": "Authorization" in headers}, "SessionToken")
            text = "".join(f"<{name}>{value}</{name}>" for name, value in keys.items())
            for tag in ("Credentials", f"{action}Result", f"{action}Response"):
                text = f"<{tag}>{text}</{tag}>"
        elif exchange.path == "/agent":
            text = json.dumps(self._keys(headers["Authorization"], "Token"))
        elif (exchange.command, exchange.path) == ("PUT", "/latest/api/token"):
            asked = headers["x-aws-ec2-metadata-token-ttl-seconds"] == "21600"
            status, text = (200, "ticket") if asked and self.metadata_tokens else (403, "")
        elif exchange.path == ROLES:
            text = "node@role\n"
        elif exchange.path == f"{ROLES}node@role":
            text = json.dumps(self._keys(token, "Token"))
        else:
            status = 404
        exchange.reply(status, text.encode())


@pytest.fixture
def issuer(observer, cloud):
    """The observer has a group at AWS, and no keys."""
    issuer = Issuer()
    observer.declare("web", cloud.add_group("web", 0).labels)
    keyless = {name: value for name, value in cloud.aws_env.items() if "ACCESS_KEY" not in name}
    observer.use_aws(keyless | {"AWS_ENDPOINT_URL_STS": issuer.url})
    with closing(issuer.server):
        yield issuer


def last_keys(cloud):
    return cloud.calls[-1].key_id, cloud.calls[-1].session_token


def test_without_keys_nothing_is_sent(issuer, observer, cloud):
    assert "AWS_EC2_METADATA_DISABLED is true" in observer.status(code=1).stderr
    observer.env |= {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "hidden\n"}
    assert "holds white space" in observer.status(code=1).stderr
    assert cloud.calls == []


def test_a_web_identity_is_read_anew_for_each_renewal(issuer, observer, cloud, tmp_path):
    token = tmp_path / "token"
    token.write_text("first\n")
    issuer.lifetime = 0
    observer.env |= {"AWS_WEB_IDENTITY_TOKEN_FILE": str(token), "AWS_ROLE_ARN": "arn:role/a"}
    running = observer.start("--check-interval=100ms", "-v=9")
    wait_for(lambda: cloud.calls)
    assert issuer.proofs[0] == {
        "Action": "AssumeRoleWithWebIdentity",
        "Version": "2011-06-15",
        "RoleArn": "arn:role/a",
        "RoleSessionName": "convoy",
        "WebIdentityToken": "first",
        "signed": False,
    }
    assert (cloud.calls[0].key_id, cloud.calls[0].session_token) == ("key1", "session+/=")
    token.write_text("second")
    wait_for(lambda: issuer.proofs[-1]["WebIdentityToken"] == "second")
    assert not any(secret in running.output for secret in ("hidden", "session+", "first"))


def test_the_agents_keys_are_kept_until_aws_says_they_expired(issuer, observer, cloud, tmp_path):
    (tmp_path / "token").write_text("pod")
    observer.env |= {
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{issuer.url}/agent",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(tmp_path / "token"),
    }
    running = observer.start("--check-interval=50ms")
    wait_for(lambda: len(cloud.calls) > 2)
    assert issuer.proofs == ["pod"]
    expired = Refusal("it has expired", 403, "ExpiredToken")
    cloud.fail(refusal=expired)
    wait_for(lambda: last_keys(cloud) == ("key2", "session+/="))

    issuer.down = True
    cloud.fail(refusal=expired)
    running.wait_output("HTTP 500; the keys from before are used meanwhile")
    assert "error" not in running.output


def test_the_instances_role_is_the_last_resort(issuer, observer, cloud):
    observer.env |= {
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": issuer.url,
        "AWS_EC2_METADATA_DISABLED": "false",
    }
    observer.status()
    issuer.metadata_tokens = False
    observer.status()
    assert issuer.proofs == ["ticket", None]
    assert last_keys(cloud) == ("key2", "session+/=")
    observer.env["AWS_EC2_METADATA_V1_DISABLED"] = "true"
    assert "instance metadata: HTTP 403" in observer.status(code=1).stderr


def test_a_profile_gives_keys_or_a_role(issuer, observer, cloud, convoy):
    files = {
        ".aws/credentials": "[default]\naws_access_key_id=mine\naws_secret_access_key=hidden\n",
        ".aws/config": "[profile ops]\nrole_arn=arn:ops\nsource_profile=default\nexternal_id=x\n",
    }
    write_files(convoy.folder, files)
    observer.status()
    assert last_keys(cloud) == ("mine", "")
    observer.env["AWS_PROFILE"] = "ops"
    observer.status()
    assert last_keys(cloud) == ("key1", "session+/=")
    assert issuer.proofs[0].items() >= {"ExternalId": "x", "signed": True}.items()


def test_the_http_provider_checks_tls_and_shows_its_token(lab, observer, tmp_path):
    tls = lab.pki.server_context()
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(lab.pki.ca)
    cert, key = lab.pki.client_certificate("observer")
    token = tmp_path / "token"
    token.write_text("\ufeffone\r\n")
    with closing(Cloud(lab, tls=tls)) as cloud:
        cloud.http.token = "one"
        observer.declare("web", cloud.add_group("web", 0).labels)
        observer.provider = (*cloud.flags, "--cloud-cert-file", cert, "--cloud-key-file", key)
        assert "certificate" in observer.status(code=1).stderr
        observer.provider += ("--cloud-ca-file", lab.pki.ca)
        assert "HTTP 401: a wrong token" in observer.status(code=1).stderr
        assert cloud.calls == []
        observer.env["CONVOY_CLOUD_TOKEN"] = "one"
        observer.status()

        running = observer.start("--check-interval=100ms", "--cloud-token-file", token)
        running.wait_output("checked 1 nodegroup")
        cloud.http.token = "two"
        running.wait_output("HTTP 401")
        seen = len(cloud.calls)
        token.write_text("two")
        wait_for(lambda: len(cloud.calls) > seen)
