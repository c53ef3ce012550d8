apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: try-argo
  finalizers:
    - resources-finalizer.argocd.argoproj.io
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
    path: charts/web
    helm:
      valuesObject:
        region: eu
