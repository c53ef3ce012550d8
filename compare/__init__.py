"""Compares convoy with helm on a folder of charts; see docs/helm-comparison.md."""
