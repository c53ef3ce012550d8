# What each store runs: examples/fleet/storefront, as the folder storefront/ of a repository.
apiVersion: source.convoy.kumodo.io/v1alpha1
kind: GitRepository
metadata:
  name: shop
  namespace: shop
spec:
  url: https://git.example.com/shop.git
  interval: 2s
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: ReleaseTemplate
metadata:
  name: web
  namespace: shop
  labels: {role: store}
mutations:
  - type: jsonPatch
    target: {group: apps, version: v1, kind: Deployment}
    patches:
      - op: add
        path: /spec/template/spec/containers/0/env
        value: [{name: CITY, value: "{{ .Cluster.metadata.city }}"}]
spec:
  source:
    type: gitRepository
    gitRepository:
      name: shop
      ref: {branch: main}
  content:
    type: manifests
    manifests:
      paths: [storefront]
      targetNamespace: shop
