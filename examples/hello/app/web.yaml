# Wave 1 is not written until wave 0 is healthy.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    convoy.kumodo.io/sync-wave: "1"
    convoy.kumodo.io/sync-strategy: waitForHealthy
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.28-alpine
          readinessProbe:
            httpGet: {path: /, port: 80}
