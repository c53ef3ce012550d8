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
              properties:
                connectionMode:
                  description: inCluster is the cluster that the controller itself talks to.
                  type: string
                  enum: [inCluster]
                allowedNamespaces:
                  description: >-
                    Under the controller's --multi-tenant, the other namespaces whose Releases may
                    deploy here; "*" is all.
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
                kubernetesVersion:
                  description: The version of its API server, such as v1.34.3.
                  type: string
