# Stands for whatever must outlive a mistake in Git, such as a volume claim.
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    convoy.kumodo.io/prune: never
data:
  greeting: hello
