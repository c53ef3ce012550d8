# An app on those nodes, of which one Pod at a time may be away.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
spec:
  replicas: 4
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      nodeSelector: {pool: workers}
      # The lab's cloud keeps other Pods off its nodes.
      tolerations:
        - {key: convoy.lab/cloud, operator: Exists}
      containers:
        - name: checkout
          image: registry.example.com/shop/checkout:1.0
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: checkout
  namespace: shop
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: checkout}
