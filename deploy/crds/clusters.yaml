apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.core.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: core.convoy.kumodo.io
  scope: Namespaced
  names:
    kind: Cluster
    plural: clusters
    singular: cluster
    categories: [convoy]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mode
          type: string
          jsonPath: .spec.connectionMode
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Version
          type: string
          jsonPath: .status.kubernetesVersion
        - name: Paused
          type: boolean
          jsonPath: .spec.paused
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          description: A Kubernetes cluster that Releases deploy to.
          type: object
          required: [spec]
          properties:
            spec:
              description: How the cluster is reached.
              type: object
              required: [connectionMode]
              x-kubernetes-validations:
                - rule: (self.connectionMode == 'agentless') == has(self.agentless)
                  message: is needed for, and only for, connectionMode agentless
                  fieldPath: .agentless
              properties:
                connectionMode:
                  description: >-
                    inCluster is the cluster that the controller itself connects to. agentless is a
                    remote cluster, reached with a kubeconfig. This field cannot be changed.
                  type: string
                  enum: [inCluster, agentless]
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: cannot be changed
                agentless:
                  description: How to reach a remote cluster.
                  type: object
                  required: [auth]
                  properties:
                    server:
                      description: >-
                        The URL of the API server. The default is the one in the kubeconfig.
                      type: string
                      maxLength: 2048
                      pattern: ^https?://[^\s]+$
                    auth:
                      description: The credentials.
                      type: object
                      required: [type, kubeconfig]
                      properties:
                        type:
                          description: The type of credentials.
                          type: string
                          enum: [kubeconfig]
                        kubeconfig:
                          description: A kubeconfig, whose current context is used.
                          type: object
                          required: [secretRef]
                          properties:
                            secretRef:
                              description: >-
                                The Secret that holds it, in the Cluster's namespace. A change
                                takes effect at once.
                              type: object
                              required: [name]
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                                  minLength: 1
                                  maxLength: 253
                                key:
                                  description: >-
                                    The key. The default is the first of kubeconfig, value and
                                    value.yaml that the Secret has.
                                  type: string
                                  maxLength: 253
                metadata:
                  description: Values that ReleaseTemplates can use, as {{ .Cluster.metadata.KEY }}.
                  type: object
                  maxProperties: 256
                  additionalProperties:
                    type: string
                paused:
                  description: Pauses every Release on this Cluster.
                  type: boolean
                deletionPolicy:
                  description: What deleting the Cluster does.
                  type: object
                  x-kubernetes-validations:
                    - rule: "!has(self.releases) || !has(self.pruneReleases)"
                      message: set releases or pruneReleases, not both
                  properties:
                    pruneReleases:
                      description: True means the same as releases set to cascade, and false as block.
                      type: boolean
                    releases:
                      description: >-
                        With block, the default, the deletion waits until no Release refers to the
                        Cluster. With cascade, those Releases are deleted.
                      type: string
                      enum: [block, cascade]
                    workloads:
                      description: >-
                        With prune, the default, Releases that are deleted while the Cluster is
                        being deleted also delete their objects. With keep, the objects stay.
                      type: string
                      enum: [prune, keep]
                    onUnreachable:
                      description: >-
                        With block, the default, those Releases wait until the cluster is reachable.
                        With abandon, they are deleted and their objects stay.
                      type: string
                      enum: [block, abandon]
                deploymentSchedule:
                  description: >-
                    When Releases on this Cluster may change. A Release's own windows replace these
                    windows. These freezes always apply.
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
                allowedNamespaces:
                  description: >-
                    Other namespaces whose Releases may deploy to this Cluster when the controller
                    runs with --multi-tenant. "*" means all.
                  type: array
                  maxItems: 1024
                  x-kubernetes-list-type: set
                  items:
                    type: string
                    maxLength: 63
            status:
              description: What the controller last saw.
              type: object
              properties:
                observedGeneration:
                  description: The metadata.generation that this status is about.
                  type: integer
                  format: int64
                conditions:
                  description: >-
                    Ready says whether the cluster answers.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                        maxLength: 316
                      status:
                        description: Whether the condition is true.
                        type: string
                        enum: ["True", "False", Unknown]
                      reason:
                        description: The cause as one word, for programs.
                        type: string
                        minLength: 1
                        maxLength: 1024
                      message:
                        description: The cause, for people.
                        type: string
                        maxLength: 32768
                      lastTransitionTime:
                        description: When status last changed.
                        type: string
                        format: date-time
                      observedGeneration:
                        description: The metadata.generation that this condition is about.
                        type: integer
                        format: int64
                shard:
                  description: >-
                    The shard that a controller with --shards has assigned this Cluster to.
                  type: object
                  properties:
                    number:
                      description: The shard's number, counted from 0.
                      type: integer
                    of:
                      description: The total number of shards at that time.
                      type: integer
                identity:
                  description: >-
                    Which cluster an agentless Cluster stands for. If its kubeconfig comes to lead
                    to another, nothing is sent there until that is confirmed.
                  type: object
                  properties:
                    uid:
                      description: >-
                        The UID of its namespace kube-system, if the credentials may get that.
                      type: string
                    endpointDigest:
                      description: >-
                        A digest of its address and CA, which is compared where there is no UID.
                      type: string
                serverDigest:
                  description: >-
                    Identifies the API server, so that Clusters with the same server share a shard.
                    Set only by a controller with --shards.
                  type: string
                kubernetesVersion:
                  description: The version of its API server, such as v1.34.3.
                  type: string
