# Plain manifests from Git: examples/shop, as the folder shop/ of a repository.
apiVersion: source.convoy.kumodo.io/v1alpha1
kind: GitRepository
metadata:
  name: shop
  namespace: shop
spec:
  url: https://git.example.com/shop.git
  interval: 10s
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Release
metadata:
  name: shop
  namespace: shop
spec:
  clusterRef: {name: local}
  source:
    type: gitRepository
    gitRepository:
      name: shop
      ref: {branch: main}
  content:
    type: manifests
    manifests:
      paths: [shop]
      targetNamespace: shop
  healthAssessment:
    globalRuleSetSelector:
      matchLabels: {convoy.kumodo.io/default: "true"}
  syncPolicy:
    prune: {orphaned: true}
