apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: releases.core.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: core.convoy.kumodo.io
  scope: Namespaced
  names:
    kind: Release
    plural: releases
    singular: release
    categories: [convoy]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Applied
          type: string
          jsonPath: .status.conditions[?(@.type=="Applied")].status
        - name: Healthy
          type: string
          jsonPath: .status.conditions[?(@.type=="Healthy")].status
        - name: Revision
          type: string
          jsonPath: .status.revision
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
            Content from a source, kept deployed on a Cluster. It is rendered, applied wave by
            wave, watched for health and drift, and removed when the Release is deleted.
          type: object
          required: [spec]
          properties:
            mutations:
              description: >-
                Changes made to the rendered objects, in this order, before they are applied.
              type: array
              maxItems: 256
              x-kubernetes-list-type: atomic
              items:
                type: object
                required: [type]
                oneOf:
                  - required: [waveStrategy]
                  - required: [patches]
                  - required: [inline]
                  - {required: [from], not: {required: [inline]}}
                x-kubernetes-validations:
                  - rule: (self.type == 'syncWave') == has(self.waveStrategy)
                    message: waveStrategy goes with the type syncWave, and no other
                  - rule: (self.type == 'jsonPatch') == has(self.patches)
                    message: patches goes with the type jsonPatch, and no other
                  - rule: self.type != 'jsonPatch' || has(self.target)
                    message: a jsonPatch needs a target
                properties:
                  type:
                    description: >-
                      syncWave puts the target's objects in a wave, by waveStrategy. jsonPatch
                      changes them by patches, and the others by inline and from.
                    type: string
                    enum: [syncWave, jsonPatch, strategicMergePatch, goTemplate, celTransform]
                  patches:
                    description: Operations of RFC 6902, in order. One that fails stops the sync.
                    type: array
                    minItems: 1
                    maxItems: 1000
                    x-kubernetes-list-type: atomic
                    items:
                      type: object
                      required: [op, path]
                      properties:
                        op:
                          description: What to do at path.
                          type: string
                          enum: [add, remove, replace, move, copy, test]
                        path:
                          description: >-
                            A JSON pointer, such as /spec/replicas. In a key, write / as ~1 and ~
                            as ~0.
                          <<: &pointer
                            type: string
                            pattern: ^(/([^~]|~[01])*)?$
                        from:
                          description: The JSON pointer to the source of a move or a copy.
                          <<: *pointer
                        value:
                          description: Any value, for add, replace and test.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                  inline:
                    description: >-
                      Strategic merge patches, each a mapping or YAML in a string. Without a target,
                      each applies to the object of its own kind and name. For goTemplate and
                      celTransform, each gives a JSON merge patch. A patch may be a Go template of
                      .cluster, .release and .object.
                    type: array
                    minItems: 1
                    maxItems: 1000
                    x-kubernetes-list-type: atomic
                    items:
                      x-kubernetes-preserve-unknown-fields: true
                  from:
                    description: One more item for inline, from a key or a file.
                    type: object
                    required: [kind, name, path]
                    x-kubernetes-validations:
                      - rule: "!has(self.ref) || self.kind == 'GitRepository'"
                        message: ref goes with the kind GitRepository
                    properties:
                      kind:
                        description: What holds the text.
                        type: string
                        enum: [ConfigMap, Secret, GitRepository]
                      name:
                        description: Its name, which may be a Go template of .cluster and .release.
                        <<: &shortText
                          type: string
                          minLength: 1
                          maxLength: 1024
                      namespace:
                        description: >-
                          Its namespace. Only a GitRepository may be in another than the Release's.
                        type: string
                        maxLength: 63
                      path:
                        description: The key, or the file in the repository. It may be a template too.
                        <<: *shortText
                      ref:
                        description: The commit to read. The default is the tip of the default branch.
                        type: object
                        maxProperties: 1
                        properties:
                          branch:
                            description: The tip of this branch.
                            <<: *shortText
                          tag:
                            description: The commit that this tag points to.
                            <<: *shortText
                          commit:
                            description: A commit, by its full hash.
                            <<: *shortText
                          semver:
                            description: The highest tag in this range.
                            <<: *shortText
                  target:
                    description: >-
                      The objects to change. Each field that is given must match; one that is left
                      out matches all. A target that matches nothing is a warning.
                    type: object
                    properties:
                      group:
                        description: The API group, such as apps. "" is the core group.
                        type: string
                        maxLength: 253
                      version:
                        description: The API version without its group, such as v1.
                        type: string
                        maxLength: 63
                      kind:
                        description: The kind, such as Service.
                        type: string
                        maxLength: 63
                      name:
                        description: The object's name.
                        type: string
                        maxLength: 253
                      namespace:
                        description: The namespace that the object is deployed to.
                        type: string
                        maxLength: 63
                  waveStrategy:
                    description: The wave of the objects, and how it waits for the previous wave.
                    type: object
                    properties:
                      wave:
                        description: Lower waves go first. It may be negative, and gaps are fine.
                        <<: &wave
                          type: integer
                          format: int32
                          minimum: -2147483648
                          maximum: 2147483647
                      strategy:
                        description: >-
                          waitForApplied (the default) starts once the previous wave is applied.
                          waitForHealthy waits until that wave is healthy. waitForHealthyWithTimeout
                          does too, but fails after timeout.
                        <<: &strategy
                          type: string
                          enum: [waitForApplied, waitForHealthy, waitForHealthyWithTimeout]
                      timeout:
                        description: >-
                          The limit for waitForHealthyWithTimeout, counted from the start of the
                          wave before. The default is 30s.
                        <<: &duration
                          type: string
                          maxLength: 32
                          x-kubernetes-validations:
                            - rule: >-
                                self.matches('^(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$')
                                && duration(self) > duration('0s')
                              message: must be a duration above zero, such as 90s or 1h30m
            spec:
              description: What to deploy, where and how.
              type: object
              required: [clusterRef, source, content]
              x-kubernetes-validations:
                - rule: >-
                    self.source.type != 'helmRegistry' ||
                    self.content.type in ['helm', 'argocd', 'app']
                  message: must be helm when the source is a helmRegistry
                  fieldPath: .content.type
                - rule: >-
                    !has(self.updates) ||
                    has(self.source.helmRegistry) && has(self.source.helmRegistry.chart.version) &&
                    self.source.helmRegistry.chart.version
                    .matches('^v?[0-9]+[.][0-9]+[.][0-9]+([-+][-+.0-9A-Za-z]+)?$') ||
                    has(self.source.ociRegistry) && has(self.source.ociRegistry.artifact) &&
                    has(self.source.ociRegistry.artifact.version) &&
                    self.source.ociRegistry.artifact.version
                    .matches('^v?[0-9]+[.][0-9]+[.][0-9]+([-+][-+.0-9A-Za-z]+)?$') ||
                    has(self.source.gitRepository) && has(self.source.gitRepository.ref) &&
                    has(self.source.gitRepository.ref.tag) && self.source.gitRepository.ref.tag
                    .matches('^v?[0-9]+[.][0-9]+[.][0-9]+([-+][-+.0-9A-Za-z]+)?$')
                  message: >-
                    needs a version to start at, such as 1.2.0 and not a range, as the source's
                    chart.version, artifact.version or ref.tag
                  fieldPath: .updates
                - rule: >-
                    self.clusterRef == oldSelf.clusterRef ||
                    has(oldSelf.hold) && has(oldSelf.hold.placeholder) && oldSelf.hold.placeholder
                  message: cannot be changed; make a new Release for another Cluster
                  fieldPath: .clusterRef
              properties:
                clusterRef:
                  description: The Cluster to deploy to. It cannot be changed.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: The Cluster's name.
                      <<: &name
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    namespace:
                      description: The Cluster's namespace. The default is the Release's own.
                      <<: &namespace
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                source:
                  description: Where the content comes from.
                  type: object
                  required: [type]
                  x-kubernetes-validations:
                    - rule: has(self.gitRepository) == (self.type == 'gitRepository')
                      message: gitRepository must be set if, and only if, type is gitRepository
                    - rule: has(self.helmRegistry) == (self.type == 'helmRegistry')
                      message: helmRegistry must be set if, and only if, type is helmRegistry
                    - rule: has(self.ociRegistry) == (self.type == 'ociRegistry')
                      message: ociRegistry must be set if, and only if, type is ociRegistry
                  properties:
                    type:
                      description: >-
                        The type of source. The field of the same name holds its settings.
                      type: string
                      enum: [gitRepository, helmRegistry, ociRegistry]
                    gitRepository:
                      description: A revision of a GitRepository.
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: The GitRepository's name.
                          <<: *name
                        namespace:
                          description: Its namespace. The default is the Release's own.
                          <<: *namespace
                        ref: &gitRef
                          description: >-
                            One of branch, tag, commit, semver and revision. The default is
                            the GitRepository's ref, or else the tip of its default branch.
                          type: object
                          x-kubernetes-validations:
                            - rule: >-
                                [has(self.branch), has(self.tag), has(self.commit),
                                has(self.semver), has(self.revision)].filter(given, given).size() <= 1
                              message: only one of branch, tag, commit, semver and revision may be set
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
                              maxLength: 64
                              x-kubernetes-validations:
                                - rule: self.matches('^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$')
                                  message: must be a full commit hash
                            revision:
                              description: >-
                                A name as Argo CD looks it up: a range that some tag is in, else a
                                branch, else a tag.
                              <<: *text
                            semver:
                              description: Follows the highest tag in a range, such as ">=1.2 <2".
                              <<: *text
                    helmRegistry:
                      description: A chart in a HelmRegistry.
                      type: object
                      required: [name, chart]
                      properties:
                        name:
                          description: The HelmRegistry's name.
                          <<: *name
                        namespace:
                          description: Its namespace. The default is the Release's own.
                          <<: *namespace
                        chart:
                          description: The chart and its version.
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: The chart's name in the registry.
                              <<: *text
                            version:
                              description: >-
                                A version, or a range whose highest version is followed. The default
                                is the newest stable version. An oci:// registry also takes a
                                digest, as sha256:HEX.
                              <<: *text
                    ociRegistry:
                      description: An artifact or a chart in an OCIRegistry.
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: The OCIRegistry's name.
                          <<: *name
                        namespace:
                          description: Its namespace. The default is the Release's own.
                          <<: *namespace
                        artifact:
                          description: The artifact and its version. The default is the OCIRegistry's.
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: Its repository, below the registry's URL.
                              type: string
                              maxLength: 255
                              pattern: ^[a-z0-9]+((\.|_|__|-+|/)[a-z0-9]+)*$
                            version:
                              description: >-
                                A tag, which is followed when it moves; a range whose highest tag is
                                followed; or a digest, as sha256:HEX. The default is the tag latest.
                              <<: *text
                content:
                  description: How the source's files become objects.
                  type: object
                  required: [type]
                  x-kubernetes-validations:
                    - rule: self.type == 'manifests' || !has(self.manifests)
                      message: manifests may be set only if type is manifests
                    - rule: self.type == 'kustomize' || !has(self.kustomize)
                      message: kustomize may be set only if type is kustomize
                    - rule: self.type != 'helm' || !has(self.postBuild)
                      message: a chart takes values, and no postBuild
                    - rule: self.type == 'helm' || !has(self.helm)
                      message: helm may be set only if type is helm
                    - rule: has(self.jsonnet) == (self.type == 'jsonnet')
                      message: jsonnet must be set if, and only if, type is jsonnet
                    - rule: has(self.argocd) == (self.type == 'argocd')
                      message: argocd must be set if, and only if, type is argocd
                    - rule: has(self.fleetBundle) == (self.type == 'fleetBundle')
                      message: fleetBundle must be set if, and only if, type is fleetBundle
                    - rule: has(self.app) == (self.type == 'app')
                      message: app must be set if, and only if, type is app
                  properties:
                    type:
                      description: >-
                        The renderer. The field of the same name holds its settings; only jsonnet
                        needs any.
                      type: string
                      enum: [manifests, kustomize, helm, jsonnet, app, argocd, fleetBundle]
                    app:
                      description: >-
                        An app of another tool whose Releases depend on the source's files, such as a
                        GitRepo. It needs nestedApps.follow.
                      type: object
                      required: [object]
                      properties:
                        object:
                          description: The app, as the other tool has it.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                    decryption:
                      description: Decrypts what SOPS has encrypted.
                      type: object
                      required: [secretRef]
                      properties:
                        provider:
                          description: The tool. Only sops is known.
                          type: string
                          enum: [sops]
                        secretRef:
                          description: >-
                            A Secret in the Release's namespace. Its keys that end in .agekey hold
                            age identities, and those that end in .asc hold private PGP keys.
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: The Secret's name.
                              <<: *name
                            optional:
                              description: >-
                                While the Secret does not exist, fail only if something is
                                encrypted.
                              type: boolean
                    postBuild:
                      description: Variables, which replace ${NAME} in the rendered objects.
                      type: object
                      properties:
                        substitute:
                          description: Variables by name. They win over those of substituteFrom.
                          type: object
                          maxProperties: 4096
                          additionalProperties:
                            type: string
                        substituteFrom:
                          description: >-
                            ConfigMaps and Secrets in the Release's namespace, whose keys are
                            variables. A later one wins over an earlier one.
                          type: array
                          maxItems: 64
                          items:
                            type: object
                            required: [kind, name]
                            properties:
                              kind:
                                description: The object's kind.
                                type: string
                                enum: [ConfigMap, Secret]
                              name:
                                description: The object's name.
                                <<: *name
                              optional:
                                description: Continue without it if it does not exist.
                                type: boolean
                        substituteStrategy:
                          description: >-
                            WithVariables, the default, changes nothing while there is no variable
                            at all. Always fills in default values even then.
                          type: string
                          enum: [WithVariables, Always]
                        allowUnset:
                          description: >-
                            Take a variable that is not set for an empty one. Without this, it fails
                            the render.
                          type: boolean
                    manifests:
                      description: Plain YAML and JSON files.
                      type: object
                      properties:
                        paths:
                          description: >-
                            Files, or folders that are read recursively, from the top of the source.
                            The default is the whole source.
                          type: array
                          minItems: 1
                          maxItems: 1024
                          items: *text
                        targetNamespace: &targetNamespace
                          description: >-
                            The namespace for objects that name none. The default is the namespace
                            called default.
                          <<: *namespace
                        recurse:
                          description: Read subfolders too. The default is true.
                          type: boolean
                        include:
                          description: >-
                            If given, only files whose path below the folder matches one of these
                            patterns are read. * also matches /, and {a,b} is a choice.
                          <<: &texts
                            type: array
                            maxItems: 256
                            items: *text
                        exclude:
                          description: Files that match one of these patterns are not read.
                          <<: *texts
                        style:
                          description: >-
                            argocd picks a folder's files as Argo CD does, and passes over those that
                            hold no objects.
                          type: string
                          enum: [argocd]
                        jsonnet:
                          description: If set, a folder's .jsonnet files are evaluated too.
                          type: object
                          properties: &jsonnetSettings
                            tla:
                              description: Top-level arguments.
                              <<: &jsonnetVariables
                                type: array
                                maxItems: 64
                                x-kubernetes-list-type: map
                                x-kubernetes-list-map-keys: [name]
                                items:
                                  type: object
                                  required: [name, value]
                                  properties:
                                    name:
                                      description: Its name.
                                      type: string
                                      maxLength: 253
                                      pattern: ^[A-Za-z_][-.A-Za-z0-9_]*$
                                    value:
                                      description: Its value, which is passed as a string.
                                      type: string
                                      maxLength: 16384
                                    code:
                                      description: The value is jsonnet code. It may import nothing.
                                      type: boolean
                            extVars:
                              description: External variables, for std.extVar.
                              <<: *jsonnetVariables
                            libs:
                              description: >-
                                Folders to search for imports, from the top of the source. A later one
                                wins.
                              <<: *texts
                        ignore: &ignore
                          description: Treats the files that another tool would leave out as absent.
                          type: object
                          required: [type]
                          properties:
                            type:
                              description: sourceignore follows Flux's rules and .sourceignore files.
                              type: string
                              enum: [sourceignore]
                            patterns:
                              description: Further lines, which win over the files.
                              type: string
                              maxLength: 65536
                    kustomize:
                      description: A kustomization.
                      type: object
                      properties:
                        path:
                          description: Its folder. The default is the top of the source.
                          <<: *text
                        targetNamespace: *targetNamespace
                        generate:
                          description: >-
                            If the folder has no kustomization, build its YAML files and the
                            kustomizations below it, as Flux does.
                          type: boolean
                        enableHelm:
                          description: >-
                            Allow helmCharts in kustomizations. Their charts are fetched as a chart's
                            dependencies are.
                          type: boolean
                        allowRemoteBases:
                          description: >-
                            Fetch the files and Git repositories that kustomizations name by an
                            https URL, without credentials. A change there starts no sync.
                          type: boolean
                        ignore: *ignore
                        copy: &copy
                          description: >-
                            Puts a folder together from parts of the source, in order. All other
                            paths then refer to that folder.
                          type: array
                          minItems: 1
                          maxItems: 256
                          items:
                            type: object
                            required: [from, to]
                            properties:
                              from:
                                description: A file, a folder, or FOLDER/** for what a folder holds.
                                <<: *text
                              to:
                                description: >-
                                  The folder that gets it. For a file, a path that is no folder and
                                  does not end in a slash is its new name.
                                <<: *text
                        <<: &kustomizeSettings
                          namespace:
                            description: Moves every object to this namespace.
                            <<: *namespace
                          namePrefix:
                            description: Replaces the kustomization's namePrefix.
                            <<: *text
                          nameSuffix:
                            description: Replaces the kustomization's nameSuffix.
                            <<: *text
                          components:
                            description: Further components, from the kustomization's folder.
                            <<: *texts
                          ignoreMissingComponents:
                            description: Leave out those of components that do not exist.
                            type: boolean
                          images:
                            description: >-
                              Each replaces the kustomization's entry of the same name. A field that is
                              "*" keeps that entry's value.
                            type: array
                            maxItems: 256
                            items:
                              type: object
                              required: [name]
                              properties:
                                name:
                                  description: The image to change, without its tag.
                                  <<: *text
                                newName:
                                  description: Its new name.
                                  <<: *text
                                newTag:
                                  description: Its new tag.
                                  <<: *text
                                digest:
                                  description: Its new digest.
                                  <<: *text
                          replicas:
                            description: Each replaces the kustomization's entry of the same name.
                            type: array
                            maxItems: 256
                            items:
                              type: object
                              required: [name, count]
                              properties:
                                name:
                                  description: The workload's name.
                                  <<: *text
                                count:
                                  description: Its number of replicas.
                                  type: integer
                                  minimum: 0
                          patches:
                            description: Further patches, strategic merge or JSON, after its own.
                            type: array
                            maxItems: 256
                            items:
                              type: object
                              oneOf:
                                - required: [patch]
                                - required: [path]
                              properties:
                                patch:
                                  description: The patch, as text.
                                  type: string
                                path:
                                  description: The patch's file, from the kustomization's folder.
                                  <<: *text
                                target:
                                  description: The objects to patch. Each field that is given must match.
                                  type: object
                                  properties:
                                    group: {description: A regular expression., type: string}
                                    version: {description: A regular expression., type: string}
                                    kind: {description: A regular expression., type: string}
                                    name: {description: A regular expression., type: string}
                                    namespace: {description: A regular expression., type: string}
                                    labelSelector: {description: A label selector., type: string}
                                    annotationSelector:
                                      description: The same syntax, for annotations.
                                      type: string
                                options:
                                  description: allowNameChange and allowKindChange.
                                  type: object
                                  additionalProperties: {type: boolean}
                          commonLabels:
                            description: Labels for every object, Pod template and selector.
                            <<: &textMap
                              type: object
                              additionalProperties: {type: string}
                          labels:
                            description: Further entries for the kustomization's labels.
                            type: array
                            maxItems: 64
                            items:
                              type: object
                              required: [pairs]
                              properties:
                                pairs:
                                  description: Labels for every object.
                                  <<: *textMap
                                includeSelectors:
                                  description: Also for selectors and Pod templates.
                                  type: boolean
                                includeTemplates:
                                  description: Also for Pod templates.
                                  type: boolean
                          commonAnnotations:
                            description: Annotations for every object and Pod template.
                            <<: *textMap
                          buildMetadata:
                            description: Replaces the kustomization's buildMetadata.
                            type: array
                            maxItems: 3
                            items:
                              type: string
                              enum: [originAnnotations, transformerAnnotations, managedByLabel]
                          commonMetadata:
                            description: >-
                              Set on each object's own metadata after the build, so no Pod restarts.
                            type: object
                            properties:
                              labels:
                                description: Labels.
                                <<: *textMap
                              annotations:
                                description: Annotations.
                                <<: *textMap
                    jsonnet:
                      description: A jsonnet program whose result holds the objects.
                      type: object
                      required: [path]
                      properties:
                        path:
                          description: The file to evaluate, from the top of the source.
                          <<: *text
                        targetNamespace: *targetNamespace
                        <<: *jsonnetSettings
                    helm:
                      description: A Helm chart. Helm renders it, and convoy applies the result.
                      type: object
                      properties:
                        releaseName:
                          description: The chart's .Release.Name. The default is the Release's name.
                          <<: *name
                          maxLength: 53
                        releaseNamespace:
                          description: >-
                            The chart's .Release.Namespace, and the namespace for objects that name
                            none. The default is the namespace called default.
                          <<: *namespace
                        path:
                          description: The chart's folder. The default is the top of the source.
                          <<: *text
                        dependencyMode:
                          description: >-
                            vendored, the default, uses only what is in the chart's charts/ folder.
                            resolve fetches what Chart.yaml lists, at the versions in Chart.lock.
                          type: string
                          enum: [vendored, resolve]
                        skipSchemaValidation:
                          description: >-
                            Do not check the values against values.schema.json. A chart whose schema
                            refers to a URL or to another file needs this.
                          type: boolean
                        skipRemoteSchemas:
                          description: >-
                            Leave out each values.schema.json that refers to a URL or to another
                            file, and check the values against the rest.
                          type: boolean
                        reconcileStrategy:
                          description: >-
                            By default, any change to the chart's files is deployed. With
                            ChartVersion, such a change waits for a new version or new values.
                            Revision adds the commit or digest to the chart's version.
                          type: string
                          enum: [ChartVersion, Revision]
                        ignore: *ignore
                        copy: *copy
                        crds:
                          description: >-
                            What becomes of crds/ folders. apply, the default, creates and upgrades their
                            objects. create never changes one that exists. skip leaves them out.
                          type: string
                          enum: [apply, create, skip]
                        kubeVersion:
                          description: The chart's .Capabilities.KubeVersion, in place of the cluster's.
                          <<: *text
                        apiVersions:
                          description: Added to the chart's .Capabilities.APIVersions.
                          <<: *texts
                        defaultValuesFiles:
                          description: Files that are merged in order, and replace the chart's values.yaml.
                          type: array
                          maxItems: 64
                          items: &valuesFile
                            type: object
                            required: [path]
                            properties:
                              path:
                                description: >-
                                  From the top of the source. For a chart from a registry, that is the
                                  chart's folder.
                                <<: *text
                              optional:
                                description: Continue without it if it is missing.
                                type: boolean
                        postRenderers:
                          description: Changes to what the chart renders, in order. crds/ is left alone.
                          type: array
                          maxItems: 16
                          items:
                            type: object
                            required: [kustomize]
                            properties:
                              kustomize:
                                description: A kustomization whose first resource is the chart's output.
                                type: object
                                properties:
                                  path:
                                    description: >-
                                      Its folder, from the top of the source. The default is an empty
                                      kustomization.
                                    <<: *text
                                  <<: *kustomizeSettings
                        postRenderStrategy:
                          description: >-
                            Whether hooks go through postRenderers with the other objects (combined, the
                            default), in a run of their own (separate), or not at all (nohooks).
                          type: string
                          enum: [combined, separate, nohooks]
                        values: &values
                          description: Values for the chart. A later entry wins over an earlier one.
                          type: array
                          maxItems: 512
                          items:
                            type: object
                            required: [type]
                            x-kubernetes-validations:
                              - rule: has(self.inline) == (self.type == 'inline')
                                message: inline must be set if, and only if, type is inline
                              - rule: has(self.configMap) == (self.type == 'configMap')
                                message: configMap must be set if, and only if, type is configMap
                              - rule: has(self.secret) == (self.type == 'secret')
                                message: secret must be set if, and only if, type is secret
                              - rule: has(self.gitRepository) == (self.type == 'gitRepository')
                                message: gitRepository must be set if, and only if, type names it
                              - rule: has(self.file) == (self.type == 'file')
                                message: file must be set if, and only if, type is file
                              - rule: has(self.set) == (self.type == 'set')
                                message: set must be given if, and only if, type is set
                            properties:
                              type:
                                description: >-
                                  Where the values come from. The field of the same name holds the
                                  settings.
                                type: string
                                enum: [inline, configMap, secret, gitRepository, file, set]
                              file:
                                description: A values file in the Release's own source.
                                <<: *valuesFile
                              set:
                                description: One value, as with helm's --set.
                                type: object
                                required: [name]
                                not: {required: [value, path]}
                                properties:
                                  name:
                                    description: Where it goes, such as ingress.hosts[0].name.
                                    <<: *text
                                  value:
                                    description: >-
                                      true, false, null and integers get their types, and {a,b} is a
                                      list. A backslash keeps the next character as it is.
                                    type: string
                                  forceString:
                                    description: Give it no other type, as with --set-string.
                                    type: boolean
                                  path:
                                    description: >-
                                      A file of the source whose text is the value, as with --set-file.
                                    <<: *text
                              inline:
                                description: The values themselves.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              configMap:
                                description: >-
                                  A values file in a ConfigMap in the Release's namespace.
                                <<: &valuesReference
                                  type: object
                                  required: [name]
                                  properties:
                                    name:
                                      description: The object's name.
                                      <<: *name
                                    key:
                                      description: The file's key. The default is values.yaml.
                                      type: string
                                      default: values.yaml
                                      maxLength: 253
                                      pattern: ^[-._a-zA-Z0-9]+$
                                    optional:
                                      description: >-
                                        Continue without these values if the object or the key is
                                        missing.
                                      type: boolean
                                    targetPath:
                                      description: >-
                                        The key holds one value, which goes here, as with set. A value in
                                        quotes is a string.
                                      <<: *text
                                    literal:
                                      description: With targetPath, take the text exactly as it is.
                                      type: boolean
                              secret:
                                description: A values file in a Secret in the Release's namespace.
                                <<: *valuesReference
                              gitRepository:
                                description: Values files in a GitRepository.
                                type: object
                                required: [name, paths]
                                properties:
                                  name:
                                    description: The GitRepository's name.
                                    <<: *name
                                  namespace:
                                    description: Its namespace. The default is the Release's own.
                                    <<: *namespace
                                  ref: *gitRef
                                  paths:
                                    description: >-
                                      Paths from the top of the repository. Later files override
                                      earlier ones.
                                    type: array
                                    minItems: 1
                                    maxItems: 64
                                    items: *text
                                  optional:
                                    description: Continue without files that are missing.
                                    type: boolean
                    fleetBundle:
                      description: >-
                        A folder, rendered as Rancher Fleet renders a bundle: by what it holds, and
                        with its fleet.yaml.
                      type: object
                      properties:
                        path:
                          description: The folder. The default is the top of the source.
                          <<: *text
                        file:
                          description: Its settings, relative to it. The default is its fleet.yaml.
                          <<: *text
                        name:
                          description: >-
                            The bundle's name, from which a chart's release name is made. The
                            default is the Release's name.
                          <<: *name
                        namespace: *targetNamespace
                        forceNamespace:
                          description: Put every object in that namespace, whatever the files say.
                          type: boolean
                        cluster:
                          description: >-
                            What targetCustomizations and templates are told of the cluster: its
                            name, namespace, labels, annotations and values, and groups, which maps
                            the name of each of its ClusterGroups to that group's labels.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        values:
                          description: Values for a chart, which win over those of the files.
                          type: array
                          maxItems: 256
                          items:
                            type: object
                            required: [type]
                            oneOf:
                              - {required: [configMap], properties: {type: {enum: [configMap]}}}
                              - {required: [secret], properties: {type: {enum: [secret]}}}
                            properties:
                              type:
                                description: The field that holds the settings.
                                type: string
                                enum: [configMap, secret]
                              configMap:
                                description: A values file in a ConfigMap.
                                <<: &clusterValues
                                  type: object
                                  required: [name]
                                  properties:
                                    name:
                                      description: The object's name.
                                      <<: *name
                                    key:
                                      description: The file's key. The default is values.yaml.
                                      <<: *text
                                    clusterNamespace:
                                      description: >-
                                        Its namespace on the Release's Cluster. Without this, it
                                        stands beside the Release.
                                      type: string
                                      maxLength: 63
                                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              secret:
                                description: A values file in a Secret.
                                <<: *clusterValues
                    argocd:
                      description: >-
                        A folder, rendered as Argo CD would: by what it holds, and with the settings
                        in its .argocd-source files.
                      type: object
                      properties:
                        path:
                          description: The folder. The default is the top of the source.
                          <<: *text
                        targetNamespace: *targetNamespace
                        helm: &argocdSettings
                          description: As in the source of an Application.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        kustomize: *argocdSettings
                        directory: *argocdSettings
                        values:
                          <<: *values
                          description: >-
                            Values for a chart, as in content.helm. They come after
                            helm.valueFiles, and before its other values.
                        application:
                          description: >-
                            What the build environment and the project's limits know of the app.
                          type: object
                          properties:
                            name:
                              description: The Application's name. The default is the Release's.
                              <<: *name
                            project:
                              description: Its project's name.
                              <<: *name
                            repoURL:
                              description: Its repository, as it wrote it.
                              type: string
                              maxLength: 2048
                            valuesRepoURLs:
                              description: The repositories that it takes values from.
                              type: array
                              maxItems: 512
                              items:
                                type: string
                                maxLength: 2048
                            targetRevision:
                              description: Its revision, as it wrote it.
                              <<: *text
                            destination:
                              description: Its cluster, as Argo CD knows it.
                              type: object
                              properties:
                                name:
                                  description: The cluster's name.
                                  <<: *text
                                server:
                                  description: The cluster's URL.
                                  <<: *text
                        projectRef:
                          description: >-
                            A ConfigMap in the Release's namespace, which holds the spec of an
                            AppProject under the key project.yaml. Each render must keep its limits.
                          type: object
                          required: [name]
                          properties:
                            name:
                              description: The ConfigMap's name.
                              <<: *name
                            optional:
                              description: There are no limits while it does not exist.
                              type: boolean
                healthAssessment:
                  description: >-
                    How health is judged. Without it, health is not assessed, and a wave that waits
                    for health is refused.
                  type: object
                  properties:
                    globalRuleSetSelector:
                      description: >-
                        Selects GlobalHealthRuleSets by label. The built-in rules have the label
                        convoy.kumodo.io/default with the value "true".
                      type: object
                      x-kubernetes-map-type: atomic
                      properties: &selector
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
                                <<: *text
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
                    localRuleSetSelector:
                      description: >-
                        Selects HealthRuleSets in the Release's namespace by label. Their rules take
                        precedence over the global ones.
                      type: object
                      x-kubernetes-map-type: atomic
                      properties: *selector
                    healthCheckExprs:
                      description: >-
                        Health checks in CEL, as Flux has them. The variables are the object's
                        top-level fields. They take precedence over the rule sets.
                      type: array
                      maxItems: 256
                      items:
                        type: object
                        required: [apiVersion, current]
                        properties:
                          apiVersion:
                            description: >-
                              The group of the objects, and the version at which they are read.
                            <<: *text
                          kind:
                            description: Their kind. The default is every kind of the group.
                            type: string
                            maxLength: 63
                          inProgress:
                            description: If this is true, the object is Progressing.
                            type: string
                          failed:
                            description: Otherwise, if this is true, it is Degraded.
                            type: string
                          current:
                            description: Otherwise, if this is true, it is Healthy.
                            type: string
                            minLength: 1
                    deadline:
                      description: >-
                        A Release that is not healthy this long after it was applied has failed. By
                        default there is no limit.
                      <<: *duration
                dependsOn:
                  description: >-
                    Releases that must be Ready before a sync of this one starts. One that follows
                    the same branch of the same source must be Ready for the same commit.
                  type: array
                  maxItems: 256
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: has(self.name) != has(self.selector)
                        message: needs either name or selector
                    properties:
                      name:
                        description: A Release, on any Cluster.
                        <<: *name
                      namespace:
                        description: Where to look. The default is this Release's namespace.
                        <<: *namespace
                      selector:
                        description: >-
                          All other Releases with these labels that deploy to the same Cluster.
                          There must be at least one.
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
                              properties:
                                key:
                                  description: The label.
                                  <<: *text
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
                allowedNamespaces:
                  description: >-
                    Other namespaces whose Releases may depend on this one when the controller runs
                    with --multi-tenant. "*" means all.
                  type: array
                  maxItems: 1024
                  x-kubernetes-list-type: set
                  items:
                    type: string
                    maxLength: 63
                    pattern: ^(\*|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$
                syncPolicy:
                  description: When a sync starts, and what it may do.
                  type: object
                  default: {}
                  properties:
                    automatic:
                      description: >-
                        Apply changes and correct drift at once, which is the default. If false,
                        they are only reported until `convoy release sync`.
                      type: boolean
                      default: true
                    skipHooks:
                      description: Run no hooks in a sync. For a deletion, see deletionPolicy.
                      type: boolean
                    selfHeal:
                      description: >-
                        Correct drift, which is the default. If false, new revisions are deployed,
                        and drift is only reported.
                      type: boolean
                    ignoreDifferences:
                      description: Fields that others may change without it being drift.
                      type: array
                      maxItems: 256
                      items:
                        type: object
                        properties:
                          target:
                            description: >-
                              The objects that this applies to. The default is all. Each field but
                              the selectors is a regular expression that must match the whole value.
                            type: object
                            properties:
                              group:
                                description: The API group. The core group is also called core.
                                <<: &pattern
                                  type: string
                                  maxLength: 1024
                              version:
                                description: The API version, without the group.
                                <<: *pattern
                              kind:
                                description: The kind.
                                <<: *pattern
                              name:
                                description: The name.
                                <<: *pattern
                              namespace:
                                description: The namespace.
                                <<: *pattern
                              labelSelector:
                                description: Labels of the rendered object, as in `kubectl get -l`.
                                <<: *pattern
                              annotationSelector:
                                description: Annotations of the rendered object, in the same form.
                                <<: *pattern
                          jsonPointers:
                            description: >-
                              Fields, such as /spec/replicas. An empty pointer is the whole object.
                            <<: &patterns
                              type: array
                              maxItems: 256
                              items: *pattern
                          jqPathExpressions:
                            description: Fields, such as .webhooks[]?.clientConfig.caBundle.
                            <<: *patterns
                          managedFieldsManagers:
                            description: Field managers whose fields are ignored.
                            <<: *patterns
                          onSync:
                            description: >-
                              Keep, the default, leaves the live values once the object exists. With
                              Overwrite, a sync that writes the object also sets these fields.
                            type: string
                            enum: [Keep, Overwrite]
                    namespaceMetadata:
                      description: >-
                        Labels and annotations for the target namespace, set as each sync begins.
                        They are left out if the render has that Namespace.
                      type: object
                      properties:
                        labels:
                          description: The labels.
                          <<: &namespaceTexts
                            type: object
                            maxProperties: 256
                            additionalProperties:
                              type: string
                        annotations:
                          description: The annotations.
                          <<: *namespaceTexts
                    waitForKinds:
                      description: >-
                        An object whose kind the cluster does not serve yet waits for it in its wave.
                        By default the sync does not begin.
                      type: boolean
                    createNamespace:
                      description: Make the target namespace if it is missing. The default is true.
                      type: boolean
                      default: true
                    interval:
                      description: >-
                        How often the Release is reconciled when no change was observed. The default
                        is 1m.
                      <<: *duration
                    prune:
                      description: What may be deleted. By default a sync deletes nothing.
                      type: object
                      properties:
                        orphaned:
                          description: Delete objects that were deployed and are no longer rendered.
                          type: boolean
                        includeCRDs:
                          description: >-
                            Let pruning, and the deletion of the Release, delete
                            CustomResourceDefinitions, and with them all their resources.
                          type: boolean
                        includeNamespaces:
                          description: >-
                            Let pruning, and the deletion of the Release, delete Namespaces, and
                            with them all that they hold.
                          type: boolean
                    waveStrategy:
                      description: >-
                        The cluster wave. A Release waits for all Releases with a lower wave on the
                        same Cluster.
                      type: object
                      properties:
                        wave:
                          description: Lower waves go first; equal ones do not wait. By default, 0.
                          <<: *wave
                        strategy:
                          description: >-
                            waitForApplied (the default) waits until those Releases are applied.
                            waitForHealthy waits until they are healthy. waitForHealthyWithTimeout
                            does too, but fails after timeout.
                          <<: *strategy
                        timeout:
                          description: >-
                            The limit for waitForHealthyWithTimeout. By default there is none.
                          <<: *duration
                    timeout:
                      description: >-
                        A sync that has not finished this long after it began has failed. By default
                        there is no limit.
                      <<: *duration
                    retryBackoff:
                      description: >-
                        Retry a failed sync from where it failed. Without this field, only writes
                        that the cluster refused are retried. If a rollback policy applies, the
                        Release rolls back instead.
                      type: object
                      properties:
                        initial:
                          description: The wait before the first retry. The default is 5s.
                          <<: *duration
                        max:
                          description: The longest wait. The default is 5m.
                          <<: *duration
                        factor:
                          description: How much longer each wait is than the last. The default is 2.
                          type: number
                          minimum: 1
                          maximum: 100
                failurePolicy:
                  description: What happens after a sync fails.
                  type: object
                  properties:
                    rollback:
                      description: >-
                        OnWaveFailure rolls back to the last healthy render when a wave or a hook
                        fails, or the sync times out. OnReleaseFailure also rolls back when the
                        applied objects miss healthAssessment.deadline or fail permanently. The
                        default is Never.
                      type: string
                      enum: [Never, OnWaveFailure, OnReleaseFailure]
                retentionPolicy:
                  description: What is kept of past syncs.
                  type: object
                  properties:
                    keepHistory:
                      description: >-
                        How many syncs are remembered, with their renders. The last healthy one is
                        always kept. The default is 10.
                      type: integer
                      minimum: 1
                      maximum: 100
                schedule:
                  description: >-
                    When a sync may start. These windows replace those of a fleet.yaml and of the
                    Cluster. The freezes of all three apply.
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
                nestedApps:
                  description: What becomes of the apps of Flux, Argo CD and Fleet in the render.
                  type: object
                  properties:
                    follow:
                      description: >-
                        Translate them to convoy's kinds, and leave out the old tool's controllers.
                        The Releases that result get these options too.
                      type: boolean
                    correctDrift:
                      description: Correct drift also for an app that did not.
                      type: boolean
                    leaveOut:
                      description: >-
                        Fields of the old tool's objects that are taken out before they are
                        translated, so that they do not hold an app.
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        required: [kind, field]
                        properties:
                          kind:
                            description: The old tool's kind, such as OCIRepository.
                            type: string
                            maxLength: 63
                          field:
                            description: Its path without the indexes of lists, such as spec.verify.
                            type: string
                            maxLength: 256
                            pattern: '^spec\.'
                          value:
                            description: If set, the field is left out only where it is this text.
                            type: string
                            maxLength: 256
                    allowedNamespaces:
                      description: Added to the allowedNamespaces of every source that is translated.
                      type: array
                      maxItems: 1024
                      items:
                        type: string
                        maxLength: 63
                    ancestors:
                      description: >-
                        Set by the parent. The Releases above this one and their sources, from the
                        root down, each as KIND/NAMESPACE/NAME.
                      type: array
                      maxItems: 128
                      items: *text
                    references:
                      description: Set by the parent. Objects of the old tool that nested apps name.
                      type: array
                      maxItems: 4096
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                hold:
                  description: >-
                    Set by a parent for an app that it cannot translate. Nothing is synced, and
                    what is deployed stays.
                  type: object
                  required: [message]
                  properties:
                    message:
                      description: The file and the field that are the cause.
                      type: string
                    placeholder:
                      description: The rest of the spec means nothing, and clusterRef may change.
                      type: boolean
                paused:
                  description: >-
                    While true, no sync starts, drift is not corrected, and a running sync waits
                    before its next wave.
                  type: boolean
                updates:
                  description: >-
                    Makes the Release follow an update graph. It starts at the version or tag that
                    its source declares, and takes one edge at a time, each once it is healthy.
                  type: object
                  required: [streamRef]
                  properties:
                    streamRef:
                      description: The UpdateStream that has the graph.
                      type: object
                      required: [name]
                      properties:
                        name:
                          description: The UpdateStream's name.
                          <<: *name
                        namespace:
                          description: Its namespace. The default is the Release's own.
                          <<: *namespace
                    wariness:
                      description: >-
                        The Release's position in every rollout, from 0 (first) to 1 (last), as a
                        number or a string. The default is a hash of its Cluster's UID.
                      x-kubernetes-preserve-unknown-fields: true
                      minimum: 0
                      maximum: 1
                      pattern: ^(0([.][0-9]+)?|[.][0-9]+|1([.]0+)?)$
                    maxVersion:
                      description: >-
                        The Release does not update to a version above this one, such as 2.9.0.
                      type: string
                      maxLength: 256
                      pattern: ^v?[0-9]+[.][0-9]+[.][0-9]+(-[-.0-9A-Za-z]+)?([+][-.0-9A-Za-z]+)?$
                serviceAccountName:
                  description: >-
                    A ServiceAccount in the Release's namespace. The Release's objects, hooks and
                    Helm values are read and written with only that account's permissions.
                  type: string
                  minLength: 1
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                deletionPolicy:
                  description: What deleting the Release does.
                  type: object
                  properties:
                    keepWorkloads:
                      description: Leave the deployed objects in place. By default they are deleted.
                      type: boolean
                    blockOnClusterUnreachable:
                      description: >-
                        If true, the default, the deletion waits while the cluster is unreachable.
                        If false, the Release is deleted and its objects stay.
                      type: boolean
                    skipHooks:
                      description: Run no preDelete or postDelete hook, as when one keeps failing.
                      type: boolean
            lifecycle:
              description: >-
                Jobs and Pods that run at points of a sync, one after another by weight, and once
                for each sync. They run in the target namespace. A rollback runs none of them.
              type: object
              properties:
                preSync:
                  description: Before the first wave.
                  <<: &hooks
                    type: array
                    maxItems: 64
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items:
                      type: object
                      required: [name]
                      x-kubernetes-validations:
                        - rule: has(self.jobTemplate) != has(self.podTemplate)
                          message: needs either jobTemplate or podTemplate
                        - rule: "!has(self.type) || (self.type == 'Job') == has(self.jobTemplate)"
                          message: a Job takes jobTemplate, and a Pod podTemplate
                      properties:
                        name:
                          description: The Job or Pod is named RELEASE-NAME.
                          type: string
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type:
                          description: >-
                            Whether the hook is a Job or a Pod. The default is the one that has a
                            template.
                          type: string
                          enum: [Job, Pod]
                        if:
                          description: >-
                            A CEL expression over cluster and release. The hook runs only if it is
                            true.
                          type: string
                        jobTemplate:
                          description: The Job's metadata and spec.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        podTemplate:
                          description: The Pod's metadata and spec.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        weight:
                          description: Lower weights run first, and equal ones in the list's order.
                          <<: *wave
                        timeout:
                          description: >-
                            The hook fails if it takes longer than this. The default is 10m.
                          <<: *duration
                        runAfter:
                          description: >-
                            For postSync. With Healthy, the hook waits until the objects are
                            healthy, if health is assessed. The default is Applied.
                          type: string
                          enum: [Applied, Healthy]
                        onFailure:
                          description: Fail, the default, fails the sync; Continue only reports it.
                          type: string
                          enum: [Fail, Continue]
                        deleteBeforeCreation:
                          description: >-
                            Delete what the last run left, which is the default. If false, each
                            run gets a name of its own.
                          type: boolean
                        cleanup:
                          description: >-
                            When the Job or Pod is deleted after it has run. The default is
                            OnSuccess.
                          type: string
                          enum: [OnSuccess, OnCompletion, Never]
                postSync:
                  description: After the last wave is applied and pruning is done.
                  <<: *hooks
                syncFailed:
                  description: After a sync has failed, and before any rollback.
                  <<: *hooks
                preDelete:
                  description: Before the Release's objects are deleted.
                  <<: *hooks
                postDelete:
                  description: >-
                    After the Release's objects are deleted, and before its Namespaces and CRDs are.
                  <<: *hooks
            pin:
              description: Holds the Release at a stored render, even if its source changes.
              type: object
              required: [renderRef]
              properties:
                renderRef:
                  description: The render, as `convoy release history` shows it.
                  <<: *text
                reason:
                  description: Why the Release was pinned.
                  type: string
                  maxLength: 1024
                pinnedBy:
                  description: Who pinned it.
                  type: string
                  maxLength: 1024
                pinnedAt:
                  description: When the Release was pinned.
                  type: string
                  format: date-time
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
                    Applied says whether every wave of the revision is applied, and Healthy whether
                    every object is healthy. Ready is True when both are, or when Applied is and
                    health is not assessed; otherwise it repeats the one that is not. InSync
                    says whether the live objects match the render. With
                    spec.updates, UpToDate says what holds the next version back.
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
                revision:
                  description: The revision that is being synced or waited for.
                  type: string
                appliedRevision:
                  description: The last revision of which every wave was applied.
                  type: string
                lastAppliedAt:
                  description: When appliedRevision was applied.
                  type: string
                  format: date-time
                defaultServiceAccount:
                  description: >-
                    If the controller has tenants, the account of the Releases that name none.
                  type: string
                lastHandledSyncAt:
                  description: >-
                    The value of the annotation convoy.kumodo.io/sync-requested-at that the
                    controller last acted on.
                  type: string
                lastHandledRollbackAt:
                  description: >-
                    The last value of the annotation convoy.kumodo.io/rollback-requested-at that was
                    acted on.
                  type: string
                heldRollbackAt:
                  description: >-
                    The value of the annotation convoy.kumodo.io/rollback-requested-at, while a
                    schedule or a pause delays that rollback.
                  type: string
                syncPending:
                  description: No sync has begun yet for the request in lastHandledSyncAt.
                  type: boolean
                content:
                  description: >-
                    Its newest render, if that has not begun, its stage needs approval or its source
                    has commitStatus.
                  type: object
                  properties:
                    id:
                      description: A digest, which an approval names.
                      type: string
                    commit:
                      description: The commit at which it was first rendered.
                      type: string
                    deployed:
                      description: The Release has been Ready with it.
                      type: boolean
                approval:
                  description: The approval of its newest render, in a stage that needs one.
                  type: object
                  properties:
                    stage:
                      description: The stage.
                      type: string
                    needed:
                      description: Nobody has given it yet.
                      type: boolean
                    by:
                      description: The user who gave it.
                      type: string
                    at:
                      description: When it was given.
                      type: string
                syncTime:
                  description: >-
                    How long its syncs take, in milliseconds: the median of those in its history
                    that went well. Forecasts use it.
                  type: object
                  properties:
                    applied:
                      description: Until every wave is applied.
                      type: integer
                    ready:
                      description: Until it is Ready.
                      type: integer
                brokenBy:
                  description: The commit or digest with which its renders began to fail.
                  type: string
                candidate:
                  description: >-
                    What the controller remembers about the newest render, for as long as that stays
                    the same. Times are in milliseconds since 1970.
                  type: object
                  properties:
                    inputs:
                      description: A digest of what it was rendered from.
                      type: string
                    render:
                      description: A digest of its objects.
                      type: string
                    chart:
                      description: A digest of a chart's files and values.
                      type: string
                    approved:
                      description: The pending sync request was made for this render.
                      type: boolean
                    waitingSince:
                      description: When it began to wait for a lower cluster wave.
                      type: integer
                    verdict:
                      description: In a Fleet, failed, or syncing until it has been healthy.
                      type: string
                    admitted:
                      description: Its turn in its Fleet has come, so another try waits for no earlier stage.
                      type: boolean
                    content:
                      description: Digests of the content that the verdict is about.
                      type: object
                      properties:
                        objects:
                          description: Of its objects, as rendered without a cluster.
                          type: string
                        chart:
                          description: Of a chart's files and values.
                          type: string
                rollout:
                  description: >-
                    Its part in its Fleet's rollout. Times are in milliseconds since 1970.
                  type: object
                  properties:
                    state:
                      description: One of pending, syncing, healthy, failed, retrying and skipped.
                      type: string
                    healthySince:
                      description: When its soak began.
                      type: integer
                    soakedAt:
                      description: When its soak ends.
                      type: integer
                    sync:
                      description: The number of the last sync that this accounts for.
                      type: integer
                updates:
                  description: >-
                    The Release's position in the update graph. Versions have no leading v.
                  type: object
                  properties:
                    version:
                      description: The version of the last sync that began.
                      type: string
                    target:
                      description: >-
                        The version that the Release moves to once its window and other gates allow.
                      type: string
                    available:
                      description: >-
                        The next version, while the Release waits for the reason in its UpToDate
                        condition.
                      type: string
                    failed:
                      description: >-
                        The versions that the Release was rolled back from, or is failing on.
                      type: array
                      items:
                        type: string
                    retry:
                      description: A failed version that the Release was asked to retry.
                      type: string
                    wariness:
                      description: The Release's position in every rollout, from 0 to 1.
                      type: string
                    name:
                      description: The chart or artifact that these are versions of.
                      type: string
                    declared:
                      description: The version that its source declared when this was written.
                      type: string
                    sync:
                      description: >-
                        The number of the last sync in the history that this status reflects.
                      type: integer
                    lastHandledUpdateAt:
                      description: >-
                        The last value of the annotation convoy.kumodo.io/update-requested-at that
                        was acted on.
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
                contentSchedule:
                  description: The schedule in the fleet.yaml of its content.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                renderRef:
                  description: Names the render that is deployed, for a pin or a rollback.
                  type: string
                retries:
                  description: How often this sync has been tried again.
                  type: integer
                hooks:
                  description: The hooks that this sync has started, in order.
                  type: array
                  items:
                    type: object
                    properties:
                      object:
                        description: Its kind, namespace and name.
                        type: string
                      point:
                        description: When it runs, such as preSync.
                        type: string
                      state:
                        description: The state of the hook.
                        type: string
                        enum: [Starting, Running, Succeeded, Failed]
                      startedAt:
                        description: When it started.
                        type: string
                        format: date-time
                      message:
                        description: Why it failed, with its last log lines.
                        type: string
                resources:
                  description: The number of objects in the render.
                  type: integer
                waveCount:
                  description: The number of waves in the render, started or not.
                  type: integer
                waves:
                  description: The waves that have started, in order.
                  type: array
                  x-kubernetes-list-type: atomic
                  items:
                    type: object
                    required: [number, state]
                    properties:
                      number:
                        description: The wave's number.
                        <<: *wave
                      state:
                        description: The state of the wave.
                        type: string
                        enum: [InProgress, Completed, Failed, TimedOut]
                      applied:
                        description: Whether all its objects are applied.
                        type: boolean
                      healthy:
                        description: Whether all its objects are healthy, if that is assessed.
                        type: boolean
                      resources:
                        description: The number of its objects.
                        type: integer
                      readyResources:
                        description: How many of them are healthy, if that is assessed.
                        type: integer
                      startedAt:
                        description: When it started. The next wave's time limit counts from here.
                        type: string
                        format: date-time
                      completedAt:
                        description: When it completed.
                        type: string
                        format: date-time
                      message:
                        description: What the wave is waiting for, or why it failed.
                        type: string
