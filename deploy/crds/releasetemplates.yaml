apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: releasetemplates.core.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: core.convoy.kumodo.io
  scope: Namespaced
  names:
    kind: ReleaseTemplate
    plural: releasetemplates
    singular: releasetemplate
    categories: [convoy]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Source
          type: string
          jsonPath: .spec.source.type
        - name: Content
          type: string
          jsonPath: .spec.content.type
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: >-
            A Release without a Cluster, from which Fleets create Releases. Any string in it may
            contain {{ .Cluster.name }}, {{ .Cluster.namespace }}, {{ .Cluster.labels.KEY }} or {{
            .Cluster.metadata.KEY }}, and with generators {{ .Item.KEY }}. A placeholder that is a
            whole value may end in | bool, | int, | float or | fromYaml. Its fields are therefore
            validated only after substitution, and the Fleet's status reports any error. `kubectl
            explain release` describes the fields.
          type: object
          required: [spec]
          properties:
            mutations:
              description: As in a Release.
              type: array
              maxItems: 256
              items:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            lifecycle:
              description: As in a Release.
              <<: &block
                type: object
                x-kubernetes-preserve-unknown-fields: true
            releaseMetadata:
              description: The name, labels and annotations of each Release.
              type: object
              properties:
                name:
                  description: >-
                    The default is FLEET-TEMPLATE-CLUSTER, or FLEET-TEMPLATE-ITEM-CLUSTER for an
                    item of a generator.
                  type: string
                  minLength: 1
                  maxLength: 1024
                labels:
                  description: Labels, beside those that name the Fleet, template and Cluster.
                  <<: &texts
                    type: object
                    additionalProperties:
                      type: string
                annotations:
                  description: Annotations.
                  <<: *texts
            spec:
              description: As in a Release, without clusterRef.
              type: object
              required: [source, content]
              properties:
                source:
                  description: As in a Release.
                  <<: *block
                content:
                  description: As in a Release.
                  <<: *block
                nestedApps:
                  description: As in a Release.
                  <<: *block
                updates:
                  description: As in a Release.
                  <<: *block
                dependsOn:
                  description: >-
                    As in a Release. A name without a namespace that is one of the Fleet's templates
                    means that template's Release for the same Cluster and item.
                  type: array
                  maxItems: 256
                  items: *block
                allowedNamespaces:
                  description: As in a Release.
                  type: array
                  maxItems: 1024
                  items:
                    type: string
                syncPolicy:
                  description: As in a Release. It replaces the Fleet's as a whole.
                  <<: *block
                healthAssessment:
                  description: As in a Release. It replaces the Fleet's as a whole.
                  <<: *block
                failurePolicy:
                  description: As in a Release. It replaces the Fleet's as a whole.
                  <<: *block
                retentionPolicy:
                  description: As in a Release. It replaces the Fleet's as a whole.
                  <<: *block
                deletionPolicy:
                  description: As in a Release. It replaces the Fleet's as a whole.
                  <<: *block
                schedule:
                  description: As in a Release. It replaces the Fleet's as a whole.
                  <<: *block
                serviceAccountName:
                  description: As in a Release. It replaces the Fleet's.
                  type: string
                  maxLength: 1024
