# Wave 0, the default. An autoscaler or a person may add replicas, and there are never under two.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  annotations:
    convoy.kumodo.io/min-replicas: "2"
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: nginx:1.28-alpine
          readinessProbe:
            httpGet: {path: /, port: 80}
