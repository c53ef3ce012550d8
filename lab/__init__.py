"""A real Kubernetes control plane on loopback, with simulated machines. See docs/lab.md."""
