apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cyclenoderequests.atlassian.com
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  # This takes the place of Cyclops's definition, so it must accept every object that Cyclops
  # stored: no field of theirs gets a limit, and status stays a part of the object.
  group: atlassian.com
  scope: Namespaced
  names:
    kind: CycleNodeRequest
    plural: cyclenoderequests
    singular: cyclenoderequest
    shortNames: [cnr]
  versions:
    - name: v1
      served: true
      storage: true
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
        - name: Status
          type: string
          jsonPath: .status.phase
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Waiting For
          type: string
          jsonPath: .status.gate.message
          priority: 1
      schema:
        openAPIV3Schema:
          description: >-
            A request to replace a group's nodes in batches. New machines start first, and then the
            old nodes are drained and terminated.
          type: object
          properties:
            clusterName:
              description: The cluster name to show in messages.
              type: string
            spec:
              description: What to replace, and how.
              type: object
              required: [nodeGroupName, selector, cycleSettings]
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
                selector:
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
                nodeNames:
                  description: The nodes to replace. By default, all.
                  <<: *strings
                cycleSettings:
                  description: How nodes are drained, and how many are replaced at once.
                  type: object
                  required: [method]
                  x-kubernetes-validations:
                    - rule: (has(self.inPlace) && self.inPlace) == (has(oldSelf.inPlace) && oldSelf.inPlace)
                      message: inPlace cannot be changed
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
                schedule:
                  description: >-
                    When a batch may start. These windows replace those of the NodeGroup, and the
                    freezes of both apply.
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
                  description: >-
                    Start no further batch. Nodes that are already in progress are finished.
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
            status:
              description: The progress of the work.
              type: object
              required: [phase, message]
              properties:
                phase:
                  description: >-
                    Pending, Initialised, ScalingUp, CordoningNode, WaitingTermination or Healing, and
                    in the end Successful or Failed.
                  type: string
                message:
                  description: What went wrong.
                  type: string
                gate:
                  description: What it is waiting for. Absent if it is not waiting.
                  type: object
                  properties:
                    reason:
                      description: The cause as one word, for programs.
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    until:
                      description: When the wait ends by itself. It is only for display.
                      type: string
                      format: date-time
                nodesToTerminate:
                  description: All the nodes that the request replaces.
                  type: array
                  items: &node
                    type: object
                    required: [name, providerId, nodeGroupName]
                    properties:
                      name:
                        description: The Node's name.
                        type: string
                      providerId:
                        description: The provider ID of the Node's machine.
                        type: string
                      nodeGroupName:
                        description: The cloud's group that the machine came from.
                        type: string
                      privateIp:
                        description: The Node's internal address.
                        type: string
                nodesAvailable:
                  description: The nodes that are not in a batch yet.
                  type: array
                  items: *node
                currentNodes:
                  description: The nodes that are waiting for their replacements.
                  type: array
                  items: *node
                activeChildren:
                  description: How many nodes are being drained.
                  type: integer
                  format: int64
                numNodesCycled:
                  description: How many nodes have been replaced.
                  type: integer
                equilibriumWaitStarted:
                  description: >-
                    When the request began to wait for the Nodes and the machines to match.
                  type: string
                  format: date-time
                scaleUpStarted:
                  description: When the current batch requested its new machines.
                  type: string
                  format: date-time
                annotatedNodes:
                  description: >-
                    New nodes that the request protects from scale-down by the cluster autoscaler.
                  <<: *strings
                healthChecks:
                  description: >-
                    The state of each node's health checks. The key is the provider ID, a slash and
                    the node's name.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      ready:
                        description: When the node was first seen Ready.
                        type: string
                        format: date-time
                      checks:
                        description: Whether each check has passed.
                        type: array
                        items:
                          type: boolean
                      skip:
                        description: The node was there before the request.
                        type: boolean
                preTerminationChecks:
                  description: >-
                    The state of each node's health checks. The key is the provider ID, a slash and
                    the node's name.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      checks:
                        description: One entry for each check in the spec.
                        type: array
                        items:
                          type: object
                          properties:
                            trigger:
                              description: When the trigger was sent.
                              type: string
                              format: date-time
                            check:
                              description: Whether its health check has passed.
                              type: boolean
                threadTimestamp:
                  description: The request's thread in Slack.
                  type: string
                selectedNodes:
                  description: The nodes that have been announced in the Slack thread.
                  type: object
                  additionalProperties:
                    type: boolean
