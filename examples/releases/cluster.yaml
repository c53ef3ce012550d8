# The cluster that the controller itself talks to.
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Cluster
metadata:
  name: local
  namespace: shop
spec:
  connectionMode: inCluster
