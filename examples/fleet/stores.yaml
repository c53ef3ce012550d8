# The canary first; once it has stayed healthy, the other stores, one at a time.
# The durations are short enough to watch.
apiVersion: core.convoy.kumodo.io/v1alpha1
kind: Fleet
metadata:
  name: stores
  namespace: shop
spec:
  clusterSelector:
    matchLabels: {role: store}
  templateSelector:
    matchLabels: {role: store}
  healthAssessment:
    globalRuleSetSelector:
      matchLabels: {convoy.kumodo.io/default: "true"}
    deadline: 20s
  failurePolicy: {rollback: OnReleaseFailure}
  syncPolicy:
    prune: {orphaned: true}
  rollout:
    strategy: staged
    maxFailures: 0
    stages:
      - name: canary
        clusterSelector:
          matchLabels: {ring: canary}
        soak: 5s
      - name: others
        maxConcurrent: 1
