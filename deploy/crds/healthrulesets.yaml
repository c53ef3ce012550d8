apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: healthrulesets.extensions.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: extensions.convoy.kumodo.io
  scope: Namespaced
  names:
    kind: HealthRuleSet
    plural: healthrulesets
    singular: healthruleset
    categories: [convoy]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Built-In
          type: boolean
          jsonPath: .spec.builtIn
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: >-
            Rules that say when objects are healthy. A Release in the same namespace selects them
            by label, with spec.healthAssessment.localRuleSetSelector.
          type: object
          properties:
            spec:
              description: The rules.
              type: object
              default: {}
              properties:
                builtIn:
                  description: >-
                    Turns on convoy's own rules, for Kubernetes' kinds and for custom resources
                    with standard conditions. The default is true.
                  type: boolean
                  default: true
                rules:
                  description: >-
                    Your own rules, which take precedence over the built-in ones. If two rules cover
                    one kind, the one in a HealthRuleSet wins, and then the one in the set whose
                    name sorts first.
                  type: array
                  maxItems: 1024
                  items:
                    type: object
                    required: [apiVersion, resources]
                    x-kubernetes-validations:
                      - rule: >-
                          [has(self.ruleExpression), has(self.condition), has(self.lua)]
                          .exists_one(given, given)
                        message: needs either condition, ruleExpression or lua
                      - rule: has(self.ruleExpression) || !has(self.messageExpression)
                        message: a messageExpression needs a ruleExpression
                    properties:
                      apiVersion:
                        description: The group of the objects, and the version at which they are read.
                        type: string
                        minLength: 1
                        maxLength: 317
                      resources:
                        description: The plural resource names, such as certificates.
                        type: array
                        minItems: 1
                        maxItems: 256
                        items:
                          type: string
                          minLength: 1
                          maxLength: 63
                      ruleExpression:
                        description: >-
                          A CEL expression that is true when the variable object is healthy. If
                          several cover one kind, all must be true.
                        type: string
                        minLength: 1
                      messageExpression:
                        description: A CEL expression that gives the message while it is false.
                        type: string
                      condition:
                        description: The type of the condition that is True when they are healthy.
                        type: string
                        minLength: 1
                        maxLength: 316
                      lua:
                        description: >-
                          An Argo CD health script: it reads the global obj, and returns a table
                          with status and message.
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
                    Ready says whether every rule is well formed.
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
