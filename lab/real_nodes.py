"""Real kubelets that run real containers, on one machine, as root and without Docker.

A node is a set of Linux namespaces. The lab moves into a network namespace with them, so that
none of them has a way to the machine's network or is reached from it.
"""

import json
import os
import secrets
import shutil
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from lab import nodes
from lab.api import Json
from lab.cluster import Lab
from lab.files import write_files
from lab.kubeconfig import write_kubeconfig
from lab.pki import BRIDGE_ADDRESS
from lab.process import Process
from lab.serving import Server, splice
from lab.tools import TOOLS, run
from lab.wait import wait_for
from packages.oci import write_image

BUSYBOX = "localhost/busybox:1"
CNI_PLUGINS = Path("/usr/lib/cni")
PATH = f"{TOOLS}:/usr/sbin:/usr/bin:/sbin:/bin"

CONTAINERD = f"""\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{BUSYBOX}"
# These would touch what all namespaces share.
disable_apparmor = true
disable_cgroup = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "native"
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{CNI_PLUGINS}"
conf_dir = "/var/lib/networks"
"""

KUBELET: Json = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "enableServer": False,
    "authentication": {"webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "resolvConf": "",
    # The machine's cgroups, firewall, swap and disk are not this node's to manage.
    "featureGates": {"KubeletInUserNamespace": True},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "makeIPTablesUtilChains": False,
    "failSwapOn": False,
    "evictionHard": {"imagefs.available": "0%", "nodefs.available": "0%"},
    "imageGCHighThresholdPercent": 100,
}


def what_is_missing() -> str | None:
    if os.geteuid() != 0:
        return "real nodes need root"
    programs = ("ip", "containerd", "runc", "busybox", "kubelet", str(CNI_PLUGINS / "bridge"))
    absent = [name for name in programs if not shutil.which(name, path=PATH)]
    return f"no {', '.join(absent)}: run scripts/setup nodes" if absent else None


def _ip(words: str) -> None:
    run("ip", *words.split(), env={"PATH": PATH})


class RealNodes:
    """There is no kube-proxy or DNS. Pods reach the lab's servers through expose(), and the lab
    reaches Pods by their own addresses."""

    def __init__(self, lab: Lab, network: str, undo: ExitStack) -> None:
        self.lab = lab
        self._network = network
        self._undo = undo
        self._processes: list[Process] = []
        self.api_port = lab.control_plane.port
        self.expose(self.api_port)

    def expose(self, port: int) -> None:
        """Serve a port of the lab's loopback at BRIDGE_ADDRESS too."""

        def relay(client: socket.socket, *_: object) -> None:
            with socket.create_connection(("127.0.0.1", port)) as server:
                splice(client, server)

        self._undo.callback(Server(relay, at=(BRIDGE_ADDRESS, port)).close)

    def start(self, count: int, images: Sequence[Path]) -> None:
        """Each node has those image archives and BUSYBOX, and can pull nothing."""
        archives = [self._busybox(), *images]
        for number in range(1, count + 1):
            self._start_node(number, archives)

        def ready() -> bool:
            for process in self._processes:
                process.require_running()
            api = self.lab.api
            return len(api.get("/api/v1/nodes")["items"]) == count and nodes.schedulable(api)

        wait_for(ready, "the real nodes to be schedulable", timeout=300)

    def logs(self, pod: str) -> str:
        """Of the Pods whose names begin so."""
        files = sorted(self.lab.folder.glob(f"node-*/log/pods/*_{pod}*/*/*.log"))
        return "".join(file.read_text() for file in files)

    def _busybox(self) -> Path:
        root, archive = self.lab.folder / "busybox", self.lab.folder / "busybox.tar"
        for folder in ("bin", "tmp"):
            (root / folder).mkdir(parents=True)
        program = shutil.copy(str(shutil.which("busybox", path=PATH)), root / "bin")
        for applet in set(run(program, "--list", env={}).split()) - {"busybox"}:
            (root / "bin" / applet).symlink_to("busybox")
        write_image(root, BUSYBOX, {"Env": ["PATH=/bin"], "Cmd": ["sleep", "365d"]}, archive)
        return archive

    def _wire(self, number: int) -> tuple[str, str]:
        """The node's network namespace, and its address on the lab's bridge."""
        own, address = f"{self._network}-{number}", f"10.77.0.{100 + number}"
        _add_namespace(own, self._undo)
        _ip(f"-n {self._network} link add to{number} type veth peer name eth0 netns {own}")
        _ip(f"-n {self._network} link set to{number} master lan up")
        _ip(f"-n {own} address add {address}/24 dev eth0")
        _ip(f"-n {own} link set eth0 up")
        _ip(f"-n {self._network} route add 10.78.{number}.0/24 via {address}")
        return own, address

    def _start_node(self, number: int, archives: Sequence[Path]) -> None:
        network, address = self._wire(number)
        addresses = {
            "type": "host-local",
            "subnet": f"10.78.{number}.0/24",
            "routes": [{"dst": "0.0.0.0/0"}],
        }
        bridge = {"type": "bridge", "bridge": "pods", "isGateway": True, "ipam": addresses}
        pods = {"cniVersion": "0.4.0", "name": "pods", "plugins": [bridge]}
        files = {
            "containerd.toml": CONTAINERD,
            "kubelet.json": json.dumps(KUBELET),
            "lib/networks/pods.conflist": json.dumps(pods),
        }
        folder = write_files(self.lab.folder / f"node-{number}", files)
        # Unpacked images are large, and explain no failure.
        self._undo.callback(shutil.rmtree, folder / "lib", ignore_errors=True)
        user = {"token": self.lab.control_plane.tokens["kubelet"]}
        server = f"https://{BRIDGE_ADDRESS}:{self.api_port}"
        write_kubeconfig(folder / "kubeconfig", server, self.lab.pki.ca, user)
        init = Path(__file__).with_name("node_init.sh")
        process = Process(
            [
                *("nsenter", f"--net=/run/netns/{network}"),
                *("unshare", "--mount", "--uts", "--pid", "--mount-proc", "--kill-child"),
                *(init, folder, address),
                *archives,
            ],
            folder / "node.log",
            {"PATH": PATH},
        )
        self._undo.callback(process.kill)
        self._processes.append(process)


def _add_namespace(name: str, undo: ExitStack) -> None:
    _ip(f"netns add {name}")
    undo.callback(_ip, f"netns delete {name}")
    _ip(f"-n {name} link set lo up")


@contextmanager
def lab_with_real_nodes(folder: Path, count: int, images: Sequence[Path]) -> Iterator[RealNodes]:
    """Meanwhile the calling thread, and all that it starts, see only the lab's network."""
    network = f"convoy-{secrets.token_hex(4)}"
    with ExitStack() as undo:
        _add_namespace(network, undo)
        _ip(f"-n {network} link add lan up type bridge")
        _ip(f"-n {network} address add {BRIDGE_ADDRESS}/24 dev lan")
        home = undo.enter_context(Path("/proc/thread-self/ns/net").open())
        with Path("/run/netns", network).open() as inside:
            os.setns(inside, os.CLONE_NEWNET)
        undo.callback(os.setns, home, os.CLONE_NEWNET)
        real = RealNodes(undo.enter_context(Lab(folder, nodes=0)), network, undo)
        real.start(count, images)
        yield real
