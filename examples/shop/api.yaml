# Wave 2 starts when the migration has finished, and fails if that takes over five minutes.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  annotations:
    convoy.kumodo.io/sync-wave: "2"
    convoy.kumodo.io/sync-strategy: waitForHealthyWithTimeout
    convoy.kumodo.io/sync-timeout: 5m
spec:
  replicas: 2
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: registry.example.com/shop/api:1.0
          env:
            - {name: DATABASE, value: "database:5432"}
          ports:
            - containerPort: 8080
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
---
apiVersion: v1
kind: Service
metadata:
  name: api
  annotations:
    convoy.kumodo.io/sync-wave: "2"
spec:
  selector: {app: api}
  ports:
    - {name: http, port: 80, targetPort: 8080}
