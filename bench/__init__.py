"""convoy against its peers and against the API server's own limit. See docs/performance.md."""
