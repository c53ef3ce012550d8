"""Judges a repository of another tool by `convoy render`, and by `flux build`."""
