# Wave 3 starts when the API is healthy, so customers never get a front end that is ahead of it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    convoy.kumodo.io/sync-wave: "3"
    convoy.kumodo.io/sync-strategy: waitForHealthy
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: registry.example.com/shop/web:1.0
          env:
            - {name: API_URL, value: "http://api"}
          ports:
            - containerPort: 8080
          readinessProbe:
            httpGet: {path: /, port: 8080}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    convoy.kumodo.io/sync-wave: "3"
spec:
  selector: {app: web}
  ports:
    - {name: http, port: 80, targetPort: 8080}
