# Wave 0, the default: nothing comes before the database.
apiVersion: v1
kind: Service
metadata:
  name: database
spec:
  clusterIP: None
  selector: {app: database}
  ports:
    - {name: sql, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  serviceName: database
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      containers:
        - name: database
          image: registry.example.com/shop/database:1.0
          ports:
            - containerPort: 5432
          readinessProbe:
            tcpSocket: {port: 5432}
