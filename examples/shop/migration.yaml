# Wave 1 starts when the database is healthy.
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each schema version gets a new name.
  name: migrate-1
  annotations:
    convoy.kumodo.io/sync-wave: "1"
    convoy.kumodo.io/sync-strategy: waitForHealthy
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example.com/shop/migrate:1.0
          args: [--database, "database:5432", --to, "1"]
