apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: updatestreams.core.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: core.convoy.kumodo.io
  scope: Namespaced
  names:
    kind: UpdateStream
    plural: updatestreams
    singular: updatestream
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
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Serial
          type: integer
          jsonPath: .status.serial
        - name: Newest
          type: string
          jsonPath: .status.versions[0].version
        - name: Releases
          type: integer
          jsonPath: .status.releases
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
            An update graph, which says which version may follow which, and when. Releases follow it
            with spec.updates.
          type: object
          required: [spec]
          properties:
            spec:
              description: Where the graph is, and which keys may sign it.
              type: object
              x-kubernetes-validations:
                - rule: has(self.gitRepository) != has(self.cincinnati)
                  message: give exactly one of gitRepository and cincinnati
                - rule: "!has(self.verify) || has(self.gitRepository)"
                  message: only the files of a gitRepository have a signature to verify
              properties:
                gitRepository:
                  description: A stream's folder in a GitRepository, read whenever that changes.
                  type: object
                  required: [name, path]
                  properties:
                    name: &name
                      description: The object's name.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    namespace:
                      description: Its namespace. The default is the UpdateStream's own.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    path:
                      description: >-
                        The folder that holds releases.json, such as graph/stable. Its last part is
                        the stream's name.
                      type: string
                      maxLength: 1024
                      pattern: ^([^/]+/)*[^/.][^/]*$
                    ref:
                      description: The revision. The default is the tip of the default branch.
                      type: object
                      maxProperties: 1
                      properties:
                        branch:
                          description: Follows the tip of this branch.
                          <<: &text
                            type: string
                            minLength: 1
                            maxLength: 1024
                        tag:
                          description: The commit that this tag names.
                          <<: *text
                        commit:
                          description: This commit, by its full hash.
                          type: string
                          pattern: ^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$
                        semver:
                          description: Follows the highest tag in a range.
                          <<: *text
                verify:
                  description: Accept only files that were signed with `convoy graph sign`.
                  type: object
                  required: [allowedSignersRef]
                  properties:
                    allowedSignersRef:
                      description: >-
                        An allowed-signers file, as ssh-keygen reads it; by default in a ConfigMap.
                      <<: &reference
                        type: object
                        required: [name, key]
                        properties:
                          kind:
                            description: The kind of the object, which is in this namespace.
                            type: string
                            enum: [Secret, ConfigMap]
                          name: *name
                          key: &key
                            description: The key in its data.
                            type: string
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                cincinnati:
                  description: A Cincinnati server, in the format of Fedora CoreOS or of OpenShift.
                  type: object
                  required: [url]
                  x-kubernetes-validations:
                    - rule: has(self.stream) != has(self.channel)
                      message: give exactly one of stream and channel
                    - rule: "!has(self.oci) || has(self.stream)"
                      message: oci goes with stream, and not with channel
                  properties:
                    url:
                      description: The graph's address, such as https://example.com/v1/graph.
                      type: string
                      maxLength: 2048
                      pattern: ^https?://[^\s/?#@]+([/?][^\s#]*)?$
                    stream:
                      description: The stream to request, in Fedora CoreOS's format.
                      <<: *text
                    channel:
                      description: The channel to request, in OpenShift's format.
                      <<: *text
                    architecture:
                      description: The default is x86_64 for a stream, and amd64 for a channel.
                      <<: *text
                    oci:
                      description: Ask for the graph of a stream's OCI images.
                      type: boolean
                    tokenRef:
                      description: A bearer token, in a Secret in this namespace.
                      type: object
                      required: [name, key]
                      properties:
                        name: *name
                        key: *key
                    caRef:
                      description: >-
                        PEM certificates of authorities to trust in addition to the system's. By
                        default the reference is to a Secret.
                      <<: *reference
                interval:
                  description: >-
                    How often to poll a server, or to reread the allowed signers. The default is 1m.
                  default: 1m
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: >-
                        self.matches('^(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                      message: must be a duration above zero, such as 90s or 1h30m
                automatic:
                  description: >-
                    If false, here or in the graph's policy, a Release shows its update and waits
                    for `convoy release update`.
                  type: boolean
                maxFailures:
                  description: >-
                    While more Clusters than this have failed on a version, no other Cluster updates
                    to it. By default there is no limit.
                  type: integer
                  format: int32
                  minimum: 0
                allowedNamespaces:
                  description: >-
                    Other namespaces whose Releases may use it when the controller runs with
                    --multi-tenant. "*" means all.
                  type: array
                  maxItems: 1024
                  x-kubernetes-list-type: set
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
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
                    Ready says whether the last fetch gave a valid graph. If not, the previous graph
                    stays in use.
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
                stream:
                  description: The name of the stream that serial belongs to.
                  type: string
                serial:
                  description: The highest serial that was loaded. A policy with a lower one is refused.
                  type: integer
                  format: int64
                revision:
                  description: The commit that the graph in use was read from.
                  type: string
                releases:
                  description: The number of Releases that use this stream.
                  type: integer
                versions:
                  description: >-
                    The versions that a Release runs or has failed on, and the 50 newest others,
                    newest first.
                  type: array
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    properties:
                      version:
                        description: The version, without a leading v.
                        type: string
                      releases:
                        description: The number of Releases that run this version.
                        type: integer
                      failed:
                        description: >-
                          The number of Clusters that were rolled back from this version, or are
                          failing on it.
                        type: integer
                      halted:
                        description: Whether failed is above maxFailures.
                        type: boolean
                      barrier:
                        description: If the version is a barrier, the reason for that.
                        type: string
                      deadEnd:
                        description: If the version is a dead end, the reason for that.
                        type: string
                      unknown:
                        description: True if the version is not in the graph.
                        type: boolean
