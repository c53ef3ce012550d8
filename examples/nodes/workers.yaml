# The machines of one group in the cloud, replaced two at a time.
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
