# Each store starts at chart 1.0.0 and walks the graph by night, at its own point in each rollout.
apiVersion: source.convoy.kumodo.io/v1alpha1
kind: HelmRegistry
metadata:
  name: charts
  namespace: shop
spec:
  url: https://charts.example.com
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: ReleaseTemplate
metadata:
  name: shop
  namespace: shop
  labels: {follows: graph}
spec:
  source:
    type: helmRegistry
    helmRegistry:
      name: charts
      chart: {name: shop, version: 1.0.0}
  content:
    type: helm
    helm: {releaseName: shop, releaseNamespace: shop}
  updates:
    streamRef: {name: shop}
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Fleet
metadata:
  name: walkers
  namespace: shop
spec:
  clusterSelector:
    matchLabels: {role: store}
  templateSelector:
    matchLabels: {follows: graph}
  healthAssessment:
    globalRuleSetSelector:
      matchLabels: {convoy.kumodo.io/default: "true"}
    deadline: 10m
  failurePolicy: {rollback: OnReleaseFailure}
  schedule: {cron: "0 1 * * *", duration: 4h, timeZone: Europe/Berlin}
