apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodegroups.atlassian.com
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  # This takes the place of Cyclops's definition, so it must accept every object that Cyclops
  # stored: no field of theirs gets a limit, and status stays a part of the object.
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
      schema:
        openAPIV3Schema:
          description: >-
            Nodes that are replaced together, and how. `kubectl cycle` and the observer make
            CycleNodeRequests from it.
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
                  description: More groups in the cloud. They are cycled as one with nodeGroupName.
                  <<: &strings
                    type: array
                    items:
                      type: string
                nodeSelector:
                  description: The Nodes that run on the group's machines, all of them and no others.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels:
                      description: Labels that a Node must have.
                      type: object
                      additionalProperties:
                        type: string
                    matchExpressions:
                      description: Tests that its labels must pass.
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
                  description: How Pods leave a node, and how many nodes go at once.
                  type: object
                  required: [method]
                  properties:
                    method:
                      description: >-
                        Drain evicts the Pods. Wait first lets those end by themselves that are
                        annotated cyclops.atlassian.com/do-not-disrupt.
                      type: string
                      enum: [Drain, Wait]
                    concurrency:
                      description: >-
                        How many nodes are replaced at once. Without it a request takes all of its nodes
                        at once, and a NodeGroup is skipped.
                      type: integer
                      format: int64
                    labelsToRemove:
                      description: Taken off a node's Pods before the drain, so that Services drop them.
                      <<: *strings
                    ignoreNamespaces:
                      description: Wait does not wait for Pods in these.
                      <<: *strings
                    ignorePodsLabels:
                      description: Nor for Pods that have one of these labels with one of its values.
                      type: object
                      additionalProperties: *strings
                    cyclingTimeout:
                      description: How long one node may take to empty. The default is the controller's, 3h.
                      type: string
                    surge:
                      description: >-
                        Before the only Pod of a Deployment is evicted, start a second one elsewhere and
                        wait until it is ready.
                      type: boolean
                    volumeDetachTimeout:
                      description: >-
                        How long a drained node's volumes may take to detach before its machine is
                        terminated anyway. The default is 5m, and 0s does not wait.
                      type: string
                validationOptions:
                  description: What a request puts up with.
                  type: object
                  properties:
                    skipMissingNamedNodes:
                      description: Pass over a name in nodeNames that is no node of the group.
                      type: boolean
                healthChecks:
                  description: What a new node must pass before an old one is drained.
                  type: array
                  items: &check
                    type: object
                    required: [endpoint, waitPeriod]
                    properties:
                      endpoint:
                        description: The URL to GET. {{ .NodeIP }} stands for the node's internal address.
                        type: string
                      waitPeriod:
                        description: How long it may take to pass, such as 5m.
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
                        description: Names of the controller's environment variables, which hold PEM.
                        type: object
                        properties:
                          rootCA:
                            description: The one with the authority to trust, in place of the system's.
                            type: string
                          crt:
                            description: The one with a client certificate. It needs the other two.
                            type: string
                          key:
                            description: The one with that certificate's key.
                            type: string
                preTerminationChecks:
                  description: What is done with an old node between its cordon and its drain.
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
                        description: Asked after the trigger until it passes.
                        <<: *check
                skipInitialHealthChecks:
                  description: Start even if the old nodes fail healthChecks.
                  type: boolean
                skipPreTerminationChecks:
                  description: Leave out preTerminationChecks.
                  type: boolean
                maxFailedCycleNodeRequests:
                  description: The observer leaves the group alone while more of its requests have failed.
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
                      description: Five fields, or @daily and its kin. Each match opens a window.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    duration: &length
                      description: How long it lasts from each match, such as 2h.
                      type: string
                      maxLength: 64
                      pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h)(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h))*$
                    timeZone: &zone
                      description: The zone of cron, such as Europe/Berlin. The default is UTC.
                      type: string
                      maxLength: 255
                    windows:
                      description: More windows. It is open if any is.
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
                      description: Times at which it is closed, whatever else says.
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
                            description: Its start, in RFC 3339. A space may stand for the T.
                            type: string
                            anyOf:
                              - format: date-time
                              - pattern: '^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? ?(Z|[+-]\d\d:\d\d)$'
                          to:
                            description: Its end.
                            type: string
                            anyOf:
                              - format: date-time
                              - pattern: '^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)? ?(Z|[+-]\d\d:\d\d)$'
                          cron: *cron
                          duration: *length
                          timeZone: *zone
                          reason:
                            description: Shown to whoever waits for it.
                            type: string
                            maxLength: 512
                paused:
                  description: Start no batch of any request for this group.
                  type: boolean
                prometheus:
                  description: A query that must hold before each batch after the first.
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
                        It holds if it gives at least one sample, as in `max(error_ratio) < 0.01`.
                        No data, NaN and any error count as not holding.
                      type: string
                      minLength: 1
                      maxLength: 16384
                    interval:
                      description: How often it is asked while a batch waits. The default is 15s.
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
              description: Empty.
              type: object
