apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gitrepositories.source.convoy.kumodo.io
  labels:
    app.kubernetes.io/part-of: convoy
spec:
  group: source.convoy.kumodo.io
  scope: Namespaced
  names:
    kind: GitRepository
    plural: gitrepositories
    singular: gitrepository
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
          description: A Git repository that Releases take their content from.
          type: object
          required: [spec]
          properties:
            spec:
              description: The address, the credentials and the polling interval.
              type: object
              required: [url]
              x-kubernetes-validations:
                - rule: >-
                    !has(self.auth) || !(self.auth.type in ['basic', 'token', 'githubApp']) ||
                    self.url.matches('^https?://')
                  message: a password or token needs an http or https url
                - rule: >-
                    !has(self.auth) || self.auth.type != 'sshKey' ||
                    !self.url.matches('^(https?|git|file)://')
                  message: an ssh key needs an ssh url
              properties:
                url:
                  description: The address to fetch from, such as https://example.com/shop.git.
                  type: string
                  maxLength: 2048
                  x-kubernetes-validations:
                    - rule: self.matches('^[^-[:space:]][^[:space:]]*$')
                      message: must be an address without spaces that does not begin with a dash
                interval:
                  description: How often to look for new branches and tags. The default is 1m.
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
                    - rule: has(self.sshKey) == (self.type == 'sshKey')
                      message: sshKey must be set if, and only if, type is sshKey
                    - rule: has(self.githubApp) == (self.type == 'githubApp')
                      message: githubApp must be set if, and only if, type is githubApp
                  properties:
                    type:
                      description: none, or the name of the field that holds the credentials.
                      type: string
                      enum: [none, basic, token, sshKey, githubApp, secret, argocd]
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
                      description: An access token, sent as the password of x-access-token.
                      type: object
                      required: [tokenRef]
                      properties:
                        tokenRef:
                          description: The token, in a Secret in this namespace.
                          <<: *secretReference
                    sshKey:
                      description: A key for an ssh URL.
                      type: object
                      required: [sshKeyRef, knownHostsRef]
                      properties:
                        sshKeyRef:
                          description: >-
                            A private key without a passphrase, in a Secret in this namespace.
                          <<: *secretReference
                        knownHostsRef:
                          description: >-
                            A known_hosts file with the server's key; by default in a ConfigMap.
                          <<: *eitherReference
                    githubApp:
                      description: A GitHub App that is installed on the repository.
                      type: object
                      x-kubernetes-validations:
                        - rule: >-
                            has(self.secretRef) != has(self.appID) &&
                            has(self.appID) == has(self.privateKey)
                          message: needs either secretRef, or appID and privateKey
                      properties:
                        secretRef:
                          description: >-
                            A Secret in this namespace, with githubAppID and githubAppPrivateKey.
                            It may also have githubAppInstallationID, and githubAppBaseURL or
                            githubAppEnterpriseBaseUrl.
                          type: object
                          required: [name]
                          properties:
                            name: *name
                        appID:
                          description: The app's ID.
                          type: integer
                          format: int64
                          minimum: 1
                        privateKey:
                          description: The app's private key, in a Secret in this namespace.
                          <<: *secretReference
                        installationID:
                          description: By default GitHub is asked for that of the repository.
                          type: integer
                          format: int64
                          minimum: 1
                        baseURL:
                          description: >-
                            GitHub's API. The default is https://api.github.com for a repository on
                            github.com, and otherwise /api/v3 on the repository's server.
                          type: string
                          maxLength: 512
                          pattern: ^https?://[^@?#[:space:]]+$
                submodules:
                  description: Whether to fetch submodules. The default is true.
                  type: boolean
                verify:
                  description: Render only commits that have a good ssh signature.
                  type: object
                  required: [allowedSignersRef]
                  properties:
                    allowedSignersRef:
                      description: >-
                        An allowed-signers file, as ssh-keygen reads it; by default in a
                        ConfigMap.
                      <<: *eitherReference
                webhook:
                  description: >-
                    Lets GitHub or GitLab report a push to /hooks/git/NAMESPACE/NAME at the
                    controller's --listen address.
                  type: object
                  required: [secretRef]
                  properties:
                    secretRef:
                      description: The webhook's secret, in a Secret in this namespace.
                      <<: *secretReference
                commitStatus:
                  description: >-
                    Shows on each commit that changes a Release whether it waits, is deployed or has
                    failed.
                  type: object
                  required: [provider]
                  properties:
                    provider:
                      description: The kind of server.
                      type: string
                      enum: [github, gitlab]
                    tokenRef:
                      description: >-
                        A token that may write statuses, in a Secret in this namespace. The default
                        is the token, password or GitHub App in auth.
                      <<: *secretReference
                    apiURL:
                      description: >-
                        The API. The default is https://api.github.com for a repository on
                        github.com, and otherwise /api/v3 or /api/v4 on the repository's server.
                      type: string
                      maxLength: 512
                      pattern: ^https?://[^@?#[:space:]]+$
                    name:
                      description: >-
                        What the names of the statuses begin with. The default is convoy. Give each
                        controller that deploys the repository its own.
                      type: string
                      maxLength: 63
                      pattern: ^[-._a-zA-Z0-9]+$
                    targetURL:
                      description: A page that the statuses link to.
                      type: string
                      maxLength: 255
                      pattern: ^https?://[^@[:space:]]+$
                ref:
                  description: >-
                    The revision for Releases that name none, by one of branch, tag, commit and
                    semver. The default is the tip of the default branch.
                  type: object
                  x-kubernetes-validations:
                    - rule: >-
                        [has(self.branch), has(self.tag), has(self.commit),
                        has(self.semver)].filter(given, given).size() <= 1
                      message: only one of branch, tag, commit and semver may be set
                  properties:
                    branch:
                      description: Follows the tip of this branch.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    tag:
                      description: The commit that this tag names.
                      type: string
                      minLength: 1
                      maxLength: 1024
                    commit:
                      description: This commit, by its full hash.
                      type: string
                      pattern: ^([0-9a-fA-F]{40}|[0-9a-fA-F]{64})$
                    semver:
                      description: Follows the highest tag in a range, such as ">=1.2 <2".
                      type: string
                      minLength: 1
                      maxLength: 1024
                ignore:
                  description: >-
                    Patterns as in a .sourceignore file, for the Releases that heed those files and
                    give no patterns.
                  type: string
                  maxLength: 65536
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
                  description: >-
                    Ready says whether the last listing of the branches and tags succeeded.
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
                commitStatus:
                  description: How posting commit statuses goes.
                  type: object
                  properties:
                    message:
                      description: Why the last status could not be posted.
                      type: string
                    waiting:
                      description: The statuses that have not been told an end yet.
                      type: array
                      items:
                        type: object
                        properties:
                          commit:
                            description: The commit's hash.
                            type: string
                          context:
                            description: The status's name.
                            type: string
                defaultServiceAccount:
                  description: >-
                    If the controller has tenants, the account of the Releases that name none.
                  type: string
                lastHandledSyncAt:
                  description: >-
                    The value of the annotation convoy.kumodo.io/sync-requested-at that the
                    controller last acted on.
                  type: string
