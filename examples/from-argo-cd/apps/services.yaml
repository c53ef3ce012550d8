# An Application for each folder in services/.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: services
  namespace: try-argo
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: REPOSITORY
        revision: main
        directories:
          - path: services/*
  template:
    metadata:
      name: "{{ .path.basename }}"
    spec:
      project: default
      destination:
        server: https://kubernetes.default.svc
        namespace: try-argo
      syncPolicy:
        automated: {prune: true, selfHeal: true}
      source:
        repoURL: REPOSITORY
        targetRevision: main
        path: "{{ .path.path }}"
