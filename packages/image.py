"""convoy's container image, from this machine's Debian packages and .tools. It needs no root."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packages.oci import write_image

TOOLS = Path(__file__).resolve().parent.parent / ".tools" / "bin"
USER = 65532
PROGRAMS = (
    # git runs ssh through a shell, and convoy gives it `false` in place of gpg.
    *(f"/usr/bin/{name}" for name in ("git", "ssh", "ssh-keygen", "jsonnet", "sh", "false")),
    # GitLab's runner needs these in the image of a job.
    "/usr/bin/grep",
    "/usr/bin/mkdir",
    "/usr/lib/git-core/git-remote-http",
    "/usr/lib/git-core/git-remote-https",
)
FILES = {
    "etc/passwd": f"root:x:0:0::/:/usr/bin/false\nconvoy:x:{USER}:{USER}::/tmp:/usr/bin/false\n",
    "etc/group": f"root:x:0:\nconvoy:x:{USER}:\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}
LINKS = {
    "bin": "usr/bin",
    "lib": "usr/lib",
    "lib64": "usr/lib64",
    # As the Deployments of Cyclops call it.
    "usr/bin/observer": "convoy",
    "usr/lib/git-core/git": "../../bin/git",
    "usr/lib/ssl/cert.pem": "/etc/ssl/certs/ca-certificates.crt",
}


def output(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


class Tree:
    """The image's files, and the files of this machine that they came from."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.origins: set[Path] = set()

    def place(self, path: str | Path) -> Path:
        relative = str(path).lstrip("/")
        if relative.startswith(("bin/", "lib/", "lib64/")):
            relative = f"usr/{relative}"
        target = self.root / relative
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    def copy(self, path: Path) -> None:
        """With what it links to."""
        target = self.place(path)
        if os.path.lexists(target):
            return
        real = path.resolve(strict=True)
        if self.place(real) == target:
            shutil.copy(real, target)
            self.origins.add(real)
        else:
            target.symlink_to(real)
            self.copy(real)

    def add_libraries(self, program: Path) -> None:
        # ldd fails for a static program, which needs none.
        listed = subprocess.run(["ldd", program], capture_output=True, text=True, check=False)
        if "not found" in listed.stdout:
            sys.exit(f"image: {program} lacks a library:\n{listed.stdout}")
        for library in re.findall(r"(/\S+) \(0x", listed.stdout):
            self.copy(Path(library))

    def add_provenance(self) -> None:
        """Each package's record and licence, where vulnerability scanners look for them."""
        # dpkg knows some files of /usr only by their older paths outside it.
        paths = [path for origin in self.origins for path in (origin, str(origin)[len("/usr") :])]
        owners = subprocess.run(
            ["dpkg-query", "-S", *paths], capture_output=True, text=True, check=False
        ).stdout
        owned = re.findall(r"^([a-z0-9.+-]+(?::\w+)?): /", owners, re.MULTILINE)
        for package in {*owned, "ca-certificates", "tzdata"}:
            name = package.partition(":")[0]
            record = output("dpkg-query", "-s", package)
            self.place(f"var/lib/dpkg/status.d/{name}").write_text(record)
            if (licence := Path(f"/usr/share/doc/{name}/copyright")).exists():
                shutil.copy(licence, self.place(licence))
        self.copy(Path("/etc/os-release"))
        shutil.copy("/etc/debian_version", self.place("etc/debian_version"))


def fill(tree: Tree, build: Path) -> None:
    with tempfile.TemporaryDirectory() as stage:
        output("cmake", "--install", build, "--prefix", stage, "--strip")
        shutil.copytree(Path(stage, "bin"), tree.place("usr/bin"), symlinks=True)
    tree.add_libraries(build / "convoy")
    # iconv loads these when it reads a manifest in UTF-16.
    converters = Path("/usr/lib", output("cc", "-print-multiarch").strip(), "gconv")
    for name in ("gconv-modules", "UTF-16.so"):
        tree.copy(converters / name)
    for program in map(Path, PROGRAMS):
        tree.copy(program)
        tree.add_libraries(program)
    for name in ("helm", "kustomize", "sops", "oauth2-proxy"):
        shutil.copy(TOOLS / name, tree.place(f"usr/bin/{name}"))
        tree.add_libraries(TOOLS / name)
    unwanted = shutil.ignore_patterns("right", "posix", "localtime")
    zones = "/usr/share/zoneinfo"
    shutil.copytree(zones, tree.place(zones), symlinks=True, ignore=unwanted)
    # Not this machine's bundle, which also holds whatever its owner has chosen to trust.
    roots = sorted(Path("/usr/share/ca-certificates/mozilla").glob("*.crt"))
    bundle = "".join(root.read_text().rstrip() + "\n" for root in roots)
    for path, text in (FILES | {"etc/ssl/certs/ca-certificates.crt": bundle}).items():
        tree.place(path).write_text(text)
    for path, target in LINKS.items():
        tree.place(path).symlink_to(target)
    for folder in ("tmp", "usr/share/git-core/templates"):
        tree.place(folder).mkdir()
    tree.add_provenance()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of an optimised build")
    parser.add_argument("out", type=Path, help="the folder for the archive")
    parser.add_argument("--name", default="", help="HOST/PATH:TAG, if not localhost/convoy:VERSION")
    args = parser.parse_args()
    build = args.build.resolve()
    version = output(build / "convoy", "version").split()[1]
    name = args.name or f"localhost/convoy:{version}"
    if not re.fullmatch(r"[\w.:-]+(/[a-z0-9._-]+)+:[\w.-]+", name):
        parser.error(f"{name!r} is not of the form HOST/PATH:TAG")
    settings = {
        "User": f"{USER}:{USER}",
        "Env": ["PATH=/usr/bin", "HOME=/tmp"],
        "Entrypoint": ["/usr/bin/convoy"],
        "Cmd": ["controller"],
        "Labels": {
            "org.opencontainers.image.title": "convoy",
            "org.opencontainers.image.version": version,
        },
    }
    args.out.mkdir(parents=True, exist_ok=True)
    archive = args.out / f"convoy-{version}.oci.tar"
    with tempfile.TemporaryDirectory() as root:
        fill(Tree(Path(root)), build)
        write_image(Path(root), name, settings, archive)
    print(f"image: wrote {name} to {archive} ({archive.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
