apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: globalhealthrulesets.extensions.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: extensions.convoy.kumodo.io
  scope: Cluster
  names:
    kind: GlobalHealthRuleSet
    plural: globalhealthrulesets
    singular: globalhealthruleset
    categories: [convoy]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Built-In
          type: boolean
          jsonPath: .spec.builtIn
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: >-
            Rules that say when objects are healthy. A Release in any namespace selects them by
            label, with spec.healthAssessment.globalRuleSetSelector.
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
