# The clusters of examples/fleet walk a graph of node images: the canary first, then the others.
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
kind: UpdateStream
metadata:
  name: images
  namespace: shop
spec:
  gitRepository: {name: shop, path: streams/images}
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: ReleaseTemplate
metadata:
  name: nodes
  namespace: shop
  labels: {layer: nodes}
spec:
  source:
    type: gitRepository
    gitRepository:
      name: shop
      ref: {tag: v1.0.0}
  content:
    type: manifests
    manifests:
      paths: [nodes]
  updates:
    streamRef: {name: images}
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Fleet
metadata:
  name: stores
  namespace: shop
spec:
  clusterSelector:
    matchLabels: {role: store}
  templateSelector:
    matchLabels: {layer: nodes}
  healthAssessment:
    globalRuleSetSelector:
      matchLabels: {convoy.kumodo.io/default: "true"}
    deadline: 2h # for all batches of a cluster
  failurePolicy: {rollback: OnReleaseFailure}
  rollout:
    strategy: staged
    maxFailures: 0
    stages:
      - name: canary
        clusterSelector:
          matchLabels: {ring: canary}
        soak: 3s
      - name: others
