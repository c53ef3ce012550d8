# What each cluster's workers run. The repository has this file as nodes/workers.yaml, with a tag for
# each image.
apiVersion: atlassian.com/v1
kind: NodeGroup
metadata:
  name: workers
spec:
  nodeGroupName: workers
  nodeSelector:
    matchLabels: {pool: workers}
  cycleSettings:
    method: Drain
    concurrency: 2
    workloadTimeout: 10s # short enough to watch; the default is 15m
  target:
    image: ami-1
