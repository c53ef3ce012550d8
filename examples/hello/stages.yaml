# A second Cluster beside `local`. Both are this one, so each deploys to a namespace of its own.
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Cluster
metadata:
  name: pilot
  labels: {ring: canary}
spec:
  connectionMode: inCluster
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: ReleaseTemplate
metadata:
  name: hello
spec:
  source:
    type: gitRepository
    gitRepository:
      name: hello
      ref: {branch: main}
  content:
    type: manifests
    manifests:
      paths: [app]
      targetNamespace: "try-order-{{ .Cluster.name }}"
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Fleet
metadata:
  name: all
spec:
  clusterSelector: {}
  templateSelector: {}
  healthAssessment:
    globalRuleSetSelector:
      matchLabels: {convoy.kumodo.io/default: "true"}
    deadline: 5m
  failurePolicy: {rollback: OnReleaseFailure}
  rollout:
    strategy: staged
    stages:
      - name: canary
        clusterSelector:
          matchLabels: {ring: canary}
      - name: others
        maxConcurrent: 5
