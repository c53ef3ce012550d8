# The canary is the controller's own cluster. The others each need a Secret with a kubeconfig:
#   kubectl -n shop create secret generic east-kubeconfig --from-file=kubeconfig=FILE
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Cluster
metadata:
  name: pilot
  namespace: shop
  labels: {role: store, ring: canary}
spec:
  connectionMode: inCluster
  metadata: {city: Bremen}
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Cluster
metadata:
  name: east
  namespace: shop
  labels: {role: store}
spec:
  connectionMode: agentless
  agentless:
    auth:
      type: kubeconfig
      kubeconfig:
        secretRef: {name: east-kubeconfig}
  metadata: {city: Dresden}
---
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Cluster
metadata:
  name: west
  namespace: shop
  labels: {role: store}
spec:
  connectionMode: agentless
  agentless:
    auth:
      type: kubeconfig
      kubeconfig:
        secretRef: {name: west-kubeconfig}
  metadata: {city: Aachen}
