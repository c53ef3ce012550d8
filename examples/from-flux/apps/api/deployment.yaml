apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: try-flux
spec:
  replicas: 1
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: nginx:1.28-alpine
