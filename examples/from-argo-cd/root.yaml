# The one Application that is applied by hand. Its namespace would usually be argocd.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  namespace: try-argo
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
    path: apps
