# An app on the workers. It has no disruption budget, so only convoy's guard protects it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 4
  selector:
    matchLabels: {app: cart}
  template:
    metadata:
      labels: {app: cart}
    spec:
      nodeSelector: {pool: workers}
      # The lab's cloud keeps other Pods off its nodes.
      tolerations:
        - {key: convoy.lab/cloud, operator: Exists}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: cart}
      containers:
        - name: cart
          image: registry.example.com/shop/cart:1.0
