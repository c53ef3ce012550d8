# A Helm chart in cluster wave 1: it waits until the shop, in cluster wave 0, is healthy.
apiVersion: source.convoy.kumodo.io/v1alpha1
kind: HelmRegistry
metadata:
  name: charts
  namespace: shop
spec:
  url: https://charts.example.com
  interval: 1m
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Release
metadata:
  name: newsletter
  namespace: shop
spec:
  clusterRef: {name: local}
  source:
    type: helmRegistry
    helmRegistry:
      name: charts
      chart: {name: newsletter, version: 1.x}
  content:
    type: helm
    helm:
      releaseName: newsletter
      releaseNamespace: shop
      values:
        - type: inline
          inline: {sender: offers@example.com}
  healthAssessment:
    globalRuleSetSelector:
      matchLabels: {convoy.kumodo.io/default: "true"}
  syncPolicy:
    waveStrategy: {wave: 1, strategy: waitForHealthy}
