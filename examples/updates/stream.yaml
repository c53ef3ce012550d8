# The graph: examples/graph/shop, as the folder shop/ of a repository, signed by `convoy graph sign`.
#   kubectl create configmap release-signers -n shop --from-file allowed_signers
apiVersion: source.convoy.kumodo.io/v1alpha1
kind: GitRepository
metadata:
  name: graph
  namespace: shop
spec:
  url: https://git.example.com/graph.git
  interval: 30s
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: UpdateStream
metadata:
  name: shop
  namespace: shop
spec:
  gitRepository: {name: graph, path: shop}
  verify:
    allowedSignersRef: {name: release-signers, key: allowed_signers}
  maxFailures: 2
