apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: helmregistries.source.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: source.convoy.kumodo.io
  scope: Namespaced
  names:
    kind: HelmRegistry
    plural: helmregistries
    singular: helmregistry
    categories: [convoy]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: URL
          type: string
          jsonPath: .spec.url
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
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
          description: A Helm chart repository that Releases take their charts from.
          type: object
          required: [spec]
          properties:
            spec:
              description: Where it is, and how often to look at it.
              type: object
              required: [url]
              properties:
                url:
                  description: The address under which index.yaml is served.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches('^https?://[^[:space:]]+$')
                      message: must be an http or https address
                interval:
                  description: How often to look for new chart versions. The default is 1m.
                  default: 1m
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: >-
                        self.matches('^(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                      message: must be a duration above zero, such as 90s or 1h30m
                minSyncInterval:
                  description: >-
                    The least time between two fetches, whatever asks for them. By default there
                    is none.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: >-
                        self == '0' ||
                        self.matches('^(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) >= duration('0s')
                      message: must be a duration such as 90s or 1h30m
                auth:
                  description: How to sign in. By default no credentials are sent.
                  type: object
                  required: [type]
                  properties:
                    type:
                      description: none sends no credentials.
                      type: string
                      enum: [none]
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
                    Ready says whether the last look at its chart versions worked.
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
                lastHandledSyncAt:
                  description: >-
                    The value of the annotation convoy.kumodo.io/sync-requested-at that the
                    controller last acted on.
                  type: string
