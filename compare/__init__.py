"""Compares convoy with helm on a folder of charts; see docs/development/helm-comparison.md."""
