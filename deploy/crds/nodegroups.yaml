apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodegroups.atlassian.com
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  # This takes the place of Cyclops's definition, so it must accept every object that Cyclops
  # stored: no field of theirs gets a limit. Their status is empty, so it can be a subresource.
  group: atlassian.com
  scope: Cluster
  names:
    kind: NodeGroup
    plural: nodegroups
    singular: nodegroup
    shortNames: [ng]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Node Group Name
          type: string
          jsonPath: .spec.nodeGroupName
        - name: Method
          type: string
          jsonPath: .spec.cycleSettings.method
        - name: Concurrency
          type: integer
          jsonPath: .spec.cycleSettings.concurrency
        - name: Target
          type: string
          jsonPath: .spec.target.image
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
      schema:
        openAPIV3Schema:
          description: >-
            A group of nodes, and the settings for replacing them. `kubectl cycle` and the observer
            create CycleNodeRequests from it.
          type: object
          properties:
            spec:
              description: The group.
              type: object
              required: [nodeGroupName, nodeSelector, cycleSettings]
              properties:
                nodeGroupName:
                  description: The cloud's name for the group, such as an Auto Scaling group. It may be empty.
                  type: string
                nodeGroupsList:
                  description: >-
                    Additional groups in the cloud. They are cycled together with nodeGroupName, as
                    one group.
                  <<: &strings
                    type: array
                    items:
                      type: string
                nodeSelector:
                  description: Must match all the Nodes of the group's machines, and no others.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels:
                      description: Labels that a Node must have.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Requirements that a Node's labels must meet.
                      type: array
                      x-kubernetes-list-type: atomic
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key:
                            description: The label.
                            type: string
                          operator:
                            description: In, NotIn, Exists or DoesNotExist.
                            type: string
                          values:
                            description: For In and NotIn.
                            x-kubernetes-list-type: atomic
                            <<: *strings
                cycleSettings:
                  description: How nodes are drained, and how many are replaced at once.
                  type: object
                  required: [method]
                  properties:
                    method:
                      description: >-
                        Drain evicts the Pods. Wait first waits for Pods annotated
                        cyclops.atlassian.com/do-not-disrupt to finish.
                      type: string
                      enum: [Drain, Wait]
                    concurrency:
                      description: >-
                        How many nodes are replaced at once. If unset, a request replaces all its
                        nodes at once, and a NodeGroup is skipped.
                      type: integer
                      format: int64
                    labelsToRemove:
                      description: >-
                        Labels to remove from a node's Pods before the drain, so that Services stop
                        selecting them.
                      <<: *strings
                    ignoreNamespaces:
                      description: The method Wait does not wait for Pods in these namespaces.
                      <<: *strings
                    ignorePodsLabels:
                      description: >-
                        The method Wait does not wait for Pods that have one of these labels with
                        one of the listed values.
                      type: object
                      additionalProperties: *strings
                    cyclingTimeout:
                      description: >-
                        The time limit for draining one node. The default is the controller's, 3h.
                      type: string
                    surge:
                      description: >-
                        Before the only Pod of a Deployment is evicted, start a second one elsewhere and
                        wait until it is ready.
                      type: boolean
                    inPlace:
                      description: >-
                        Start no new machines. Drain each node, have the provider reimage it, and
                        wait for it to return.
                      type: boolean
                    workloadTimeout:
                      description: >-
                        How long evicted workloads may take to be as ready as before. The default
                        is 15m, and 0s does not wait.
                      type: string
                    volumeDetachTimeout:
                      description: >-
                        How long a drained node's volumes may take to detach before its machine is
                        terminated anyway. The default is 5m, and 0s does not wait.
                      type: string
                validationOptions:
                  description: Relaxes the validation of a request.
                  type: object
                  properties:
                    skipMissingNamedNodes:
                      description: >-
                        Skip a name in nodeNames that is not a node of the group, instead of
                        failing.
                      type: boolean
                healthChecks:
                  description: Checks that a new node must pass before an old one is drained.
                  type: array
                  items: &check
                    type: object
                    required: [endpoint, waitPeriod]
                    properties:
                      endpoint:
                        description: The URL to GET. {{ .NodeIP }} stands for the node's internal address.
                        type: string
                      waitPeriod:
                        description: How long to wait for the check to pass, such as 5m.
                        type: string
                      validStatusCodes: &codes
                        description: The statuses that count as success. The default is 200.
                        type: array
                        items:
                          type: integer
                      regexMatch:
                        description: A pattern that must occur in the reply's body.
                        type: string
                      tls: &tls
                        description: >-
                          Names of the controller's environment variables that contain PEM data.
                        type: object
                        properties:
                          rootCA:
                            description: >-
                              The variable with the certificate authority to trust instead of the
                              system's.
                            type: string
                          crt:
                            description: >-
                              The variable with a client certificate. It requires rootCA and key.
                            type: string
                          key:
                            description: The variable with the key of the client certificate.
                            type: string
                preTerminationChecks:
                  description: >-
                    Triggers and checks that run on an old node after it is cordoned and before it
                    is drained.
                  type: array
                  items:
                    type: object
                    required: [triggerEndpoint, healthCheck]
                    properties:
                      triggerEndpoint:
                        description: The URL that gets one empty POST. It may hold {{ .NodeIP }}.
                        type: string
                      validStatusCodes: *codes
                      tls: *tls
                      healthCheck:
                        description: A check that is repeated after the trigger until it passes.
                        <<: *check
                skipInitialHealthChecks:
                  description: Start even if the old nodes fail healthChecks.
                  type: boolean
                skipPreTerminationChecks:
                  description: Skip preTerminationChecks.
                  type: boolean
                maxFailedCycleNodeRequests:
                  description: >-
                    The observer creates no request for the group while it has more Failed requests
                    than this.
                  type: integer
                priority:
                  description: The observer cycles groups with a lower number first.
                  type: integer
                  format: int32
                schedule:
                  description: When a batch of any request for this group may start.
                  type: object
                  x-kubernetes-validations:
                    - &pair
                      rule: has(self.cron) == has(self.duration)
                      message: cron and duration go together
                  properties:
                    cron: &cron
                      description: >-
                        A cron expression of five fields, or a shorthand such as @daily. Each match
                        opens a window.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    duration: &length
                      description: How long each window stays open, such as 2h.
                      type: string
                      maxLength: 64
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h)(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h))*$
                    timeZone: &zone
                      description: The zone of cron, such as Europe/Berlin. The default is UTC.
                      type: string
                      maxLength: 255
                    windows:
                      description: Additional windows. The schedule is open if any window is open.
                      type: array
                      maxItems: 100
                      items:
                        type: object
                        required: [cron, duration]
                        properties:
                          cron: *cron
                          duration: *length
                          timeZone: *zone
                    freezes:
                      description: >-
                        Periods in which the schedule is closed, even if a window is open.
                      type: array
                      maxItems: 100
                      items:
                        type: object
                        x-kubernetes-validations:
                          - *pair
                          - rule: has(self.from) == has(self.to) && has(self.from) != has(self.cron)
                            message: needs either from and to, or cron and duration
                        properties:
                          from:
                            description: >-
                              The start of the freeze, in RFC 3339. A space may replace the T.
                            type: string
                            anyOf:
                              - format: date-time
                              - pattern: '^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? ?(Z|[+-]\d\d:\d\d)$'
                          to:
                            description: The end of the freeze.
                            type: string
                            anyOf:
                              - format: date-time
                              - pattern: '^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? ?(Z|[+-]\d\d:\d\d)$'
                          cron: *cron
                          duration: *length
                          timeZone: *zone
                          reason:
                            description: >-
                              Shown in the status of anything that waits for the freeze to end.
                            type: string
                            maxLength: 512
                paused:
                  description: Start no batch of any request for this group.
                  type: boolean
                prometheus:
                  description: A Prometheus query that must pass before each batch after the first.
                  type: object
                  required: [url, query]
                  properties:
                    url:
                      description: The server, such as http://prometheus.monitoring:9090.
                      type: string
                      maxLength: 2048
                      pattern: ^https?://[^\s@]+$
                    query:
                      description: >-
                        The query passes if it returns at least one sample, as in `max(error_ratio)
                        < 0.01`. No data, partial data, NaN and errors count as not passing.
                      type: string
                      minLength: 1
                      maxLength: 16384
                    interval:
                      description: >-
                        How often the query is repeated while a batch waits. The default is 15s.
                      type: string
                      maxLength: 64
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h)(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h))*$
                    tokenRef:
                      description: A bearer token, in a Secret in the request's namespace.
                      type: object
                      required: [name, key]
                      properties:
                        name:
                          description: The Secret's name.
                          type: string
                          minLength: 1
                        key:
                          description: The key.
                          type: string
                          minLength: 1
                target:
                  description: >-
                    What the nodes should run. convoy sets it at the provider once the gates allow,
                    and replaces the nodes that differ.
                  type: object
                  required: [image]
                  properties: &version
                    image:
                      description: >-
                        An AMI's ID; for Cluster API, the name of a machine template; for the HTTP
                        provider, any name that it knows.
                      type: string
                      minLength: 1
                      maxLength: 2048
                    kubernetesVersion:
                      description: >-
                        The kubelet's version, such as "1.34" or v1.34.2. It is checked against the
                        API server's before any node is touched, and on each new node.
                      type: string
                      maxLength: 128
                      pattern: ^v?[0-9]+\.[0-9]+(\.[0-9]+([-+][0-9A-Za-z.+-]+)?)?$
            status:
              description: The progress toward the target. It is empty without one.
              type: object
              properties:
                observedGeneration:
                  description: The generation that this status is about.
                  type: integer
                  format: int64
                conditions:
                  description: Ready and, while that is False, Reconciling or Stalled.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                nodes:
                  description: How many machines the group has.
                  type: integer
                updatedNodes:
                  description: How many of them run the target.
                  type: integer
                request:
                  description: The CycleNodeRequest that is under way, or that failed.
                  type: string
                waitingUntil:
                  description: When the window opens.
                  type: string
                  format: date-time
                upgrade:
                  description: The change at the provider that has begun and not ended.
                  type: object
                  properties:
                    target:
                      description: What was set.
                      type: object
                      properties: *version
                    previous:
                      description: What each of the cloud's groups launched before.
                      type: object
                      additionalProperties:
                        type: object
                        properties: *version
                    goingBack:
                      description: The change is being undone.
                      type: boolean
