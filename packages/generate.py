"""The committed files that follow from others. `make generate` writes them."""

import subprocess
import sys
from pathlib import Path

from packages import crds
from packages.image import TOOLS, output

ROOT = Path(__file__).resolve().parent.parent
NAMESPACE = "convoy-system"


def plain_manifests(version: str) -> str:
    """The chart with its defaults. deploy/crds and deploy/defaults.yaml stay files of their own."""
    values = f"image=localhost/convoy:{version},defaultRuleSet=false"
    command: list[str | Path] = [TOOLS / "helm", "template", "convoy", ROOT / "deploy/chart"]
    done = subprocess.run(
        [*command, "--namespace", NAMESPACE, "--set", values],
        capture_output=True,  # helm remarks on each link that it follows
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    lines = [line for line in done.stdout.splitlines() if line and not line.startswith("# Source")]
    head = "# Written from deploy/chart by `make generate`. 'convoy install' applies this file.\n"
    namespace = f"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {NAMESPACE}\n"
    return head + namespace + "\n".join(lines) + "\n"


def generated_files(convoy: Path) -> dict[Path, str]:
    files = {
        "deploy/controller.yaml": plain_manifests(output(convoy, "version").split()[1]),
        "docs/reference/commands.md": output(convoy, "manual", "--markup", "markdown"),
        "docs/reference/annotations.md": output(convoy, "manual", "annotations"),
        "docs/reference/troubleshooting.md": output(convoy, "manual", "troubleshooting"),
    }
    index = "<!-- Written by `make generate`. -->\n# Reference\n\n"
    index += "- [Commands and flags](commands.md)\n- [Troubleshooting](troubleshooting.md)\n"
    for kind in crds.read_kinds(ROOT / "deploy/crds"):
        stem = kind.name.lower()
        files[f"deploy/schemas/{stem}.schema.json"] = crds.json_schema(kind)
        files[f"docs/reference/{stem}.md"] = crds.markdown(kind)
        index += f"- [{kind.name}]({stem}.md)\n"
    files["docs/reference/README.md"] = index
    return {ROOT / path: text for path, text in files.items()}


if __name__ == "__main__":
    for path, text in generated_files(Path(sys.argv[1])).items():
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
            print(f"generate: wrote {path.relative_to(ROOT)}")
