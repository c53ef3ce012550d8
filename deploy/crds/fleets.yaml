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
              description: Which templates are deployed to which Clusters, and in what order.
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
                generators:
                  description: >-
                    Makes a Release for each item of each generator, from each template and for each
                    Cluster. Templates read the item as {{ .Item.KEY }}.
                  type: array
                  minItems: 1
                  maxItems: 32
                  items:
                    type: object
                    properties:
                      <<: &generator
                        list:
                          description: Items that are written here.
                          type: object
                          required: [elements]
                          properties:
                            elements:
                              description: Each is an item, and is known by its key `name`.
                              type: array
                              items:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                        directories:
                          description: An item for each matching folder of a source.
                          <<: &paths
                            type: object
                            required: [source, paths]
                            properties:
                              source:
                                description: As in a Release, with the type gitRepository.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              paths:
                                description: Patterns. An exclusion wins wherever it is listed.
                                type: array
                                minItems: 1
                                maxItems: 256
                                items:
                                  type: object
                                  required: [path]
                                  properties:
                                    path:
                                      description: Such as apps/* or envs/**/config.yaml.
                                      type: string
                                      minLength: 1
                                      maxLength: 1024
                                    exclude:
                                      description: Leave out what matches.
                                      type: boolean
                              pathParamPrefix:
                                description: Puts the item's `path` under this key.
                                type: string
                                maxLength: 63
                        files:
                          description: >-
                            An item for each mapping in each matching YAML or JSON file of a source.
                          <<: *paths
                        clusterSelector:
                          description: The items are only for these of the Fleet's Clusters.
                          <<: *selector
                        cluster:
                          description: >-
                            Each item is only for the Cluster with this name, such as
                            {{ .Item.cluster }}.
                          type: string
                          minLength: 1
                          maxLength: 2048
                        values:
                          description: Added to each item, under `values`.
                          type: object
                          additionalProperties:
                            type: string
                        selector:
                          description: Keeps the items that match, with keys such as path.basename.
                          <<: *selector
                      matrix:
                        description: An item for each combination of the items of some generators.
                        type: object
                        required: [generators]
                        properties:
                          generators:
                            description: Each may read the item of those before it.
                            type: array
                            minItems: 2
                            maxItems: 4
                            items:
                              type: object
                              properties: *generator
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
                  description: The order in which a change to a source or template is rolled out.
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
                        When more clusters than this have failed, no further cluster starts. The
                        default is 0 for staged, and no limit for allAtOnce.
                      type: integer
                      format: int32
                      minimum: 0
                    stages:
                      description: >-
                        The stages, in order. A Cluster belongs to the first stage that selects it,
                        and Clusters that no stage selects go last. Nothing starts while the first
                        stage is empty.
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
                            description: The name to show in messages.
                            type: string
                            minLength: 1
                            maxLength: 63
                          clusterSelector:
                            description: >-
                              Selects the stage's Clusters. The default is all remaining Clusters.
                            <<: *selector
                          maxConcurrent:
                            description: >-
                              How many of the stage's Clusters may change at once. The default is
                              all.
                            type: integer
                            format: int32
                            minimum: 1
                          approval:
                            description: >-
                              Each change waits for `convoy fleet approve` before it starts in this
                              stage.
                            type: boolean
                          soak:
                            description: >-
                              How long the stage must stay healthy before the next stage starts.
                            <<: &duration
                              type: string
                              maxLength: 64
                              pattern: ^([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h)(([0-9]+(\.[0-9]*)?|\.[0-9]+)(ns|us|ms|s|m|h))*$
                    prometheus:
                      description: >-
                        A Prometheus query that must pass before a cluster of a later stage starts.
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
                            The query passes if it returns at least one sample, as in
                            `max(error_ratio) < 0.01`. No data, partial data, NaN and errors count
                            as not passing.
                          type: string
                          minLength: 1
                          maxLength: 16384
                        interval:
                          description: >-
                            How often the query is repeated while a stage waits. The default is 15s.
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
                releases:
                  description: The desired number of Releases.
                  type: integer
                pending: &pending
                  description: The number of Releases that have not started.
                  type: integer
                syncing: &syncing
                  description: The number of Releases that have started, and are not healthy yet.
                  type: integer
                healthy: &healthy
                  description: The number of Releases that are healthy at the latest revision.
                  type: integer
                failed: &failed
                  description: The number of Releases that failed, or were rolled back.
                  type: integer
                skipped: &skipped
                  description: The number of Releases that are pinned, or whose cluster is down.
                  type: integer
                stages:
                  description: The same counts for each stage of each template.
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
                        description: The number of Clusters in the stage.
                        type: integer
                      lastApprovedBy:
                        description: The user who last approved a change for the stage.
                        type: string
                      pending: *pending
                      syncing: *syncing
                      healthy: *healthy
                      failed: *failed
                      skipped: *skipped
                shards:
                  description: >-
                    Internal. The replicas of a controller with --shards report the state of their
                    Releases to each other here. It is rebuilt if it is missing or not understood.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                lastRollout:
                  description: A digest of its Releases' syncs, as of when it was last Ready.
                  type: string
                heldRemoval:
                  description: >-
                    Identifies the Releases whose deletion the mass-prune guard has stopped. They
                    are deleted once the annotation convoy.kumodo.io/allow-mass-prune has this
                    value.
                  type: string
                waitingFor:
                  description: >-
                    The object that this one is waiting for. `convoy why` follows this reference.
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
