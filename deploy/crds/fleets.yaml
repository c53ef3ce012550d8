apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: fleets.core.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: core.convoy.kumodo.io
  scope: Namespaced
  names:
    kind: Fleet
    plural: fleets
    singular: fleet
    categories: [convoy]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Releases
          type: integer
          jsonPath: .status.releases
        - name: Healthy
          type: integer
          jsonPath: .status.healthy
        - name: Failed
          type: integer
          jsonPath: .status.failed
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
          description: >-
            Owns one Release, named FLEET-TEMPLATE-CLUSTER, for each pair of a ReleaseTemplate and
            a Cluster that it selects in its namespace, and decides in which order they change.
          type: object
          required: [spec]
          properties:
            spec:
              description: What goes where, and in which order.
              type: object
              required: [clusterSelector, templateSelector]
              properties:
                clusterSelector:
                  description: Selects Clusters by label; {} selects all.
                  <<: &selector
                    type: object
                    x-kubernetes-map-type: atomic
                    properties:
                      matchLabels:
                        description: Labels that must all be present, with these values.
                        type: object
                        additionalProperties:
                          type: string
                          maxLength: 63
                      matchExpressions:
                        description: Requirements that must all be met.
                        type: array
                        maxItems: 64
                        items:
                          type: object
                          required: [key, operator]
                          x-kubernetes-validations:
                            - rule: >-
                                (self.operator in ['In', 'NotIn']) ==
                                (has(self.values) && self.values.size() > 0)
                              message: In and NotIn need values; Exists and DoesNotExist take none
                          properties:
                            key:
                              description: The label.
                              type: string
                              minLength: 1
                              maxLength: 317
                            operator:
                              description: How the label relates to values.
                              type: string
                              enum: [In, NotIn, Exists, DoesNotExist]
                            values:
                              description: The values for In and NotIn.
                              type: array
                              items:
                                type: string
                                maxLength: 63
                templateSelector:
                  description: Selects ReleaseTemplates by label; {} selects all.
                  <<: *selector
                syncPolicy:
                  description: As in a Release, for templates that have none.
                  <<: &block
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                healthAssessment:
                  description: As in a Release, for templates that have none.
                  <<: *block
                failurePolicy:
                  description: As in a Release, for templates that have none.
                  <<: *block
                retentionPolicy:
                  description: As in a Release, for templates that have none.
                  <<: *block
                deletionPolicy:
                  description: As in a Release, for templates that have none.
                  <<: *block
                schedule:
                  description: As in a Release, for templates that have none.
                  <<: *block
                serviceAccountName:
                  description: As in a Release, for templates that have none.
                  type: string
                  maxLength: 1024
                commonMutations:
                  description: Mutations for every Release, after those of its template.
                  type: array
                  maxItems: 256
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                paused:
                  description: Pauses every Release of the Fleet.
                  type: boolean
                rollout:
                  description: The order in which a change, of a source or of a template, goes out.
                  type: object
                  x-kubernetes-validations:
                    - rule: (has(self.strategy) && self.strategy == 'staged') == has(self.stages)
                      message: stages are needed for, and only for, the strategy staged
                    - rule: has(self.stages) || !has(self.prometheus)
                      message: prometheus is asked between stages, so it needs the strategy staged
                  properties:
                    strategy:
                      description: allAtOnce, the default, or staged.
                      type: string
                      enum: [allAtOnce, staged]
                    maxFailures:
                      description: >-
                        When more clusters than this have failed, no further one starts. The default
                        is 0 for staged, and no limit for allAtOnce.
                      type: integer
                      format: int32
                      minimum: 0
                    stages:
                      description: >-
                        In order. A Cluster is in the first that selects it; those that none selects
                        go last. Nothing starts while the first is empty.
                      type: array
                      minItems: 1
                      maxItems: 32
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [name]
                      items:
                        type: object
                        required: [name]
                        properties:
                          name:
                            description: For messages.
                            type: string
                            minLength: 1
                            maxLength: 63
                          clusterSelector:
                            description: Its Clusters. By default, all that are left.
                            <<: *selector
                          maxConcurrent:
                            description: How many of them change at once. By default, all.
                            type: integer
                            format: int32
                            minimum: 1
                          soak:
                            description: How long it has to stay healthy before the next stage starts.
                            <<: &duration
                              type: string
                              maxLength: 64
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h)(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h))*$
                    prometheus:
                      description: A query that must hold before a cluster of a later stage starts.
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
                          description: How often it is asked while a stage waits. The default is 15s.
                          <<: *duration
                        tokenRef:
                          description: A bearer token, in a Secret in the Fleet's namespace.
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
              description: What the controller last saw.
              type: object
              properties:
                observedGeneration:
                  description: The metadata.generation that this status is about.
                  type: integer
                  format: int64
                conditions:
                  description: >-
                    Ready says whether every Release is applied and healthy.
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
                        description: Whether it holds.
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
                releases:
                  description: How many Releases it wants.
                  type: integer
                pending: &pending
                  description: Those that have yet to start.
                  type: integer
                syncing: &syncing
                  description: Those that have started, and are not healthy yet.
                  type: integer
                healthy: &healthy
                  description: Those that are healthy with what is offered now.
                  type: integer
                failed: &failed
                  description: Those that failed, or were rolled back.
                  type: integer
                skipped: &skipped
                  description: Those that are pinned, or whose cluster is down.
                  type: integer
                stages:
                  description: The same for each stage of each template.
                  type: array
                  items:
                    type: object
                    properties:
                      template:
                        description: The ReleaseTemplate.
                        type: string
                      name:
                        description: The stage.
                        type: string
                      clusters:
                        description: How many Clusters are in it.
                        type: integer
                      pending: *pending
                      syncing: *syncing
                      healthy: *healthy
                      failed: *failed
                      skipped: *skipped
                shards:
                  description: >-
                    What the replicas of a controller with --shards tell each other about their
                    members. It is not for other readers, and is made anew whenever it is unknown.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                heldRemoval:
                  description: >-
                    Names the Releases that the mass-prune guard keeps. They are deleted once the
                    annotation convoy.kumodo.io/allow-mass-prune has this value.
                  type: string
                waitingFor:
                  description: The object that it waits for, which `convoy why` goes on to.
                  type: object
                  properties:
                    kind:
                      description: Its kind.
                      type: string
                    namespace:
                      description: Its namespace.
                      type: string
                    name:
                      description: Its name.
                      type: string
                waitingUntil:
                  description: When the wait ends by itself. It is only for display.
                  type: string
                  format: date-time
