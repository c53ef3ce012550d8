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
              description: The address, the credentials and the polling interval.
              type: object
              required: [url]
              x-kubernetes-validations:
                - rule: >-
                    self.url.startsWith('oci://') ||
                    !has(self.plainHTTP) && !(has(self.auth) && has(self.auth.tokenService))
                  message: plainHTTP and auth.tokenService need an oci url
              properties:
                url:
                  description: >-
                    The address under which index.yaml is served, or oci://HOST/PATH, under which
                    each chart is a repository.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches('^(https?://[^[:space:]]+|oci://[^@?#[:space:]]+)$')
                      message: must be an http, https or oci address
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
                    The minimum time between two fetches, whatever triggers them. By default there
                    is no minimum.
                  type: string
                  maxLength: 32
                  x-kubernetes-validations:
                    - rule: >-
                        self == '0' ||
                        self.matches('^(([0-9]+([.][0-9]*)?|[.][0-9]+)(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) >= duration('0s')
                      message: must be a duration such as 90s or 1h30m
                tls:
                  description: How the server's certificate is checked.
                  type: object
                  x-kubernetes-validations:
                    - rule: >-
                        !has(self.caRef) ||
                        !has(self.insecureSkipVerify) || !self.insecureSkipVerify
                      message: caRef has no effect with insecureSkipVerify
                  properties:
                    insecureSkipVerify:
                      description: Accept any certificate from the source's own host.
                      type: boolean
                    caRef:
                      description: >-
                        PEM certificates of authorities to trust in addition to the system's. By
                        default the reference is to a Secret.
                      <<: &eitherReference
                        type: object
                        required: [name, key]
                        properties:
                          kind:
                            description: The kind of the object, which is in this namespace.
                            type: string
                            enum: [Secret, ConfigMap]
                          name: &name
                            description: The object's name.
                            type: string
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                          key: &key
                            description: The key in its data.
                            type: string
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                auth:
                  description: How to sign in. By default no credentials are sent.
                  type: object
                  required: [type]
                  x-kubernetes-validations:
                    - rule: has(self.basic) == (self.type == 'basic')
                      message: basic must be set if, and only if, type is basic
                    - rule: has(self.token) == (self.type == 'token')
                      message: token must be set if, and only if, type is token
                    - rule: self.type == 'argocd' || !has(self.argocd)
                      message: argocd may be set only if type is argocd
                    - rule: has(self.secret) == (self.type == 'secret')
                      message: secret must be set if, and only if, type is secret
                    - rule: has(self.dockerConfig) == (self.type == 'dockerConfig')
                      message: dockerConfig must be set if, and only if, type is dockerConfig
                  properties:
                    type:
                      description: none, or the name of the field that holds the credentials.
                      type: string
                      enum: [none, basic, token, dockerConfig, secret, argocd]
                    argocd:
                      description: >-
                        The type argocd takes the login from Argo CD's repository Secrets in the
                        source's namespace, if one is for it. These say which.
                      type: object
                      properties:
                        project:
                          description: Secrets that are only for this project count too.
                          type: string
                          maxLength: 253
                        repoURL:
                          description: The URL to look for. The default is the source's own.
                          type: string
                          maxLength: 2048
                    basic:
                      description: A user and a password.
                      type: object
                      required: [passwordRef]
                      x-kubernetes-validations:
                        - rule: has(self.username) != has(self.usernameRef)
                          message: needs either username or usernameRef
                      properties:
                        username:
                          description: The user.
                          type: string
                          maxLength: 256
                          pattern: ^[^:[:cntrl:]]+$
                        passwordRef:
                          description: The password, in a Secret in this namespace.
                          <<: &secretReference
                            type: object
                            required: [name, key]
                            properties:
                              name: *name
                              key: *key
                        usernameRef:
                          description: The user, in a Secret in this namespace.
                          <<: *secretReference
                    secret:
                      description: Whatever login a Secret holds, with the keys that Flux uses.
                      type: object
                      required: [secretRef]
                      properties:
                        secretRef:
                          description: >-
                            A Secret in this namespace, with .dockerconfigjson, bearerToken, or
                            username and password. Its ca.crt or caFile is the default tls.caRef.
                          type: object
                          required: [name]
                          properties:
                            name: *name
                    token:
                      description: A bearer token.
                      type: object
                      required: [tokenRef]
                      properties:
                        tokenRef:
                          description: The token, in a Secret in this namespace.
                          <<: *secretReference
                    dockerConfig:
                      description: >-
                        Docker's config.json, as in a Secret for pulling images. The entry for
                        the url is used. Without one, no credentials are sent.
                      type: object
                      required: [secretRef]
                      properties:
                        secretRef:
                          description: >-
                            A Secret in this namespace. The default key is .dockerconfigjson.
                          type: object
                          required: [name]
                          properties:
                            name: *name
                            key: *key
                    tokenService:
                      description: >-
                        The scheme, host and port of an OCI registry's token service, if that is
                        not the registry's own. The credentials may then be sent there too.
                      type: string
                      maxLength: 512
                      pattern: ^https?://[^/@?#[:space:]]+/?$
                plainHTTP:
                  description: Speak HTTP without TLS to an oci:// registry.
                  type: boolean
                hold:
                  description: >-
                    Set by a Release for a source of another tool that it cannot translate.
                    Nothing is fetched.
                  type: object
                  required: [message]
                  properties:
                    message:
                      description: The file and the field that are the cause.
                      type: string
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
                  description: Ready says whether the last listing of the chart versions succeeded.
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
                defaultServiceAccount:
                  description: >-
                    If the controller has tenants, the account of the Releases that name none.
                  type: string
                lastHandledSyncAt:
                  description: >-
                    The value of the annotation convoy.kumodo.io/sync-requested-at that the
                    controller last acted on.
                  type: string
