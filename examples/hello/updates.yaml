# The graph is the folder streams/hello of the same repository, and the versions are its tags.
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: UpdateStream
metadata:
  name: hello
spec:
  gitRepository: {name: hello, path: streams/hello}
---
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
      ref: {tag: 1.0.0} # where it starts
  content:
    type: manifests
    manifests:
      paths: [app]
      targetNamespace: try-path
  healthAssessment:
    globalRuleSetSelector:
      matchLabels: {convoy.kumodo.io/default: "true"}
  updates:
    streamRef: {name: hello}
    wariness: 0.5 # half-way through each rollout
