"""etcd, kube-apiserver, the controller manager and the scheduler, as child processes."""

import json
import secrets
from pathlib import Path

from lab import audit
from lab.api import UNREACHABLE, Api, ApiError, Json
from lab.egress import Egress
from lab.kubeconfig import write_kubeconfig
from lab.pki import Pki
from lab.process import Process
from lab.serving import free_port
from lab.tools import TOOLS, environment
from lab.wait import wait_for

# Loopback, as a second fence behind the egress proxy.
SERVICE_RANGE = "127.96.0.0/16"
MACHINERY_USERS = ("kube-controller-manager", "kube-scheduler", "kubelet")


class ControlPlane:
    def __init__(self, folder: Path, pki: Pki, egress: Egress, audited: bool, cores: int) -> None:
        self._folder = folder
        self._pki = pki
        self._egress = egress
        self._audited = audited
        self._cores = cores
        self.etcd_url = f"http://127.0.0.1:{free_port()}"
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.audit_log = folder / "audit.log"
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", *MACHINERY_USERS)}
        self.processes: dict[str, Process] = {}

    def api(self, user: str) -> Api:
        return Api(self.port, self._pki.ca, self.tokens[user])

    def kubeconfig(self, user: str, path: Path) -> Path:
        return write_kubeconfig(path, self.url, self._pki.ca, {"token": self.tokens[user]})

    def start_etcd(self) -> None:
        peer_url = f"http://127.0.0.1:{free_port()}"
        flags = {
            "data-dir": self._folder / "etcd",
            "listen-client-urls": self.etcd_url,
            "advertise-client-urls": self.etcd_url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"default={peer_url}",
            "unsafe-no-fsync": "true",
            # A lone member elects itself only after this timeout. Shorter ones cost CPU when idle.
            "heartbeat-interval": 100,
            "election-timeout": 500,
        }
        self._spawn("etcd", flags)

    def start_api_server(self) -> None:
        """Returns once it is ready. It keeps its port, so it can be stopped and started again."""
        flags = {
            "etcd-servers": self.etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "tls-cert-file": self._pki.server_cert,
            "tls-private-key-file": self._pki.server_key,
            "client-ca-file": self._pki.ca,
            "token-auth-file": self._token_file(),
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": self._pki.token_cert,
            "service-account-signing-key-file": self._pki.token_key,
            "service-cluster-ip-range": SERVICE_RANGE,
            "endpoint-reconciler-type": "none",
            "egress-selector-config-file": self._config("egress", self._egress.configuration()),
            "kubelet-preferred-address-types": "InternalIP",
            "allow-privileged": "true",
            # It needs a newer etcd; left on, a watch without a resourceVersion times out.
            # The second waits, over and over, for progress reports that this etcd cannot give.
            "feature-gates": "WatchList=false,SizeBasedListCostEstimate=false",
        }
        if self._audited:
            flags |= {
                "audit-policy-file": self._config("audit-policy", audit.POLICY),
                "audit-log-path": self.audit_log,
                # In MiB. Readers keep offsets into the file, so it must not rotate.
                "audit-log-maxsize": 100_000,
            }
        self._spawn("kube-apiserver", flags)
        wait_for(self._ready, "the API server to be ready", timeout=120)

    def stop_api_server(self) -> None:
        self.processes.pop("kube-apiserver").kill()

    def start_controllers(self) -> None:
        self._spawn_client(
            "kube-controller-manager",
            {
                "service-account-private-key-file": self._pki.token_key,
                "root-ca-file": self._pki.ca,
                # The default is a system folder, which it would try to create.
                "flex-volume-plugin-dir": self._folder / "volume-plugins",
            },
        )
        self._spawn_client("kube-scheduler", {})

    def require_running(self) -> None:
        for process in self.processes.values():
            process.require_running()

    def stop(self) -> None:
        # Their state is thrown away, and a polite API server lingers for open watches.
        while self.processes:
            self.processes.popitem()[1].kill()

    def _ready(self) -> bool:
        self.require_running()
        api = self.api("admin")
        try:
            api.text("GET", "/readyz")
            api.get("/api/v1/namespaces/default")
        except (ApiError, *UNREACHABLE):
            return False
        return True

    def _token_file(self) -> Path:
        path = self._folder / "tokens.csv"
        with path.open("w") as file:
            for user, token in self.tokens.items():
                extra = f",{audit.MACHINERY}" if user in MACHINERY_USERS else ""
                file.write(f'{token},{user},{user},"system:masters{extra}"\n')
        return path

    def _config(self, name: str, content: Json) -> Path:
        path = self._folder / f"{name}.json"
        path.write_text(json.dumps(content))
        return path

    def _spawn_client(self, program: str, flags: Json) -> None:
        common = {
            "kubeconfig": self.kubeconfig(program, self._folder / f"{program}.kubeconfig"),
            "leader-elect": "false",
            "secure-port": 0,
            "kube-api-qps": 1000,
            "kube-api-burst": 2000,
        }
        self._spawn(program, common | flags)

    def _spawn(self, program: str, flags: Json) -> None:
        argv = [str(TOOLS / program), *(f"--{name}={value}" for name, value in flags.items())]
        log = self._folder / f"{program}.log"
        # Collecting garbage less often trades some memory for much of their processor time.
        env = environment(self._folder) | {"GOGC": "300"}
        if self._cores:
            env["GOMAXPROCS"] = str(self._cores)
        self.processes[program] = Process(argv, log, env)
