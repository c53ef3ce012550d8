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
            An update graph, which says what version may follow which, and when. Releases walk it by
            spec.updates.
          type: object
          required: [spec]
          properties:
            spec:
              description: Where the graph is, and whom to trust.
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
                  description: Take only files that `convoy graph sign` has signed.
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
                  description: A Cincinnati server of either dialect.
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
                      description: The stream to ask for, in Fedora CoreOS's dialect.
                      <<: *text
                    channel:
                      description: The channel to ask for, in OpenShift's dialect.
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
                        PEM certificates of authorities to trust beside the system's; by default
                        in a Secret.
                      <<: *reference
                interval:
                  description: >-
                    How often to ask a server, or to read the allowed signers again. The default
                    is 1m.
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
                    With false, as with the policy's own, a Release shows an update and waits for
                    `convoy release update`.
                  type: boolean
                maxFailures:
                  description: >-
                    While more Clusters than this have failed on a version, no further one takes
                    it. By default there is no limit.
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
                    Ready says whether the last look gave a good graph. If not, the one before stays.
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
                stream:
                  description: The name of the stream that serial is of.
                  type: string
                serial:
                  description: The highest serial that was loaded. A policy with a lower one is refused.
                  type: integer
                  format: int64
                revision:
                  description: The commit that the graph in use was read from.
                  type: string
                releases:
                  description: The number of Releases that use it.
                  type: integer
                versions:
                  description: >-
                    Newest first: those that a Release stands at or has failed on, and the 50 newest
                    others.
                  type: array
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    properties:
                      version:
                        description: The version, without a leading v.
                        type: string
                      releases:
                        description: The number of Releases that stand at it.
                        type: integer
                      failed:
                        description: The number of Clusters that went back from it, or fail on it now.
                        type: integer
                      halted:
                        description: That is more than maxFailures.
                        type: boolean
                      barrier:
                        description: Why every path leads through it, if it is a barrier.
                        type: string
                      deadEnd:
                        description: Why no path leads on, if it is a dead end.
                        type: string
                      unknown:
                        description: The graph does not have it.
                        type: boolean
