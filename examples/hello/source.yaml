# A repository that has this folder at its top. Put its address in place of REPOSITORY.
apiVersion: source.convoy.kumodo.io/v1alpha1
kind: GitRepository
metadata:
  name: hello
spec:
  url: REPOSITORY
  interval: 1s # short enough to watch
---
# The cluster that the controller itself talks to.
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Cluster
metadata:
  name: local
spec:
  connectionMode: inCluster
