"""convoy against its peers and the API server's limit. See docs/operations/performance.md."""
