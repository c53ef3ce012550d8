# Keeps app/ deployed as the branch main has it.
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Release
metadata:
  name: hello
spec:
  clusterRef: {name: local}
  source:
    type: gitRepository
    gitRepository:
      name: hello
      ref: {branch: main}
  content:
    type: manifests
    manifests:
      paths: [app]
      targetNamespace: try-convoy
  healthAssessment:
    globalRuleSetSelector:
      matchLabels: {convoy.kumodo.io/default: "true"}
  syncPolicy:
    prune: {orphaned: true}
