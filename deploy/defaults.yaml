apiVersion: extensions.convoy.kumodo.io/v1alpha1
kind: GlobalHealthRuleSet
metadata:
  name: convoy-defaults
  labels:
    app.kubernetes.io/part-of: convoy
    convoy.kumodo.io/default: "true"
spec:
  builtIn: true
