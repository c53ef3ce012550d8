# Required: HOST/PATH:TAG, where you pushed what `make image` built.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
# Above 0, all replicas work, and share this many shards of Clusters. Otherwise one leads.
shards: 0
logLevel: info
logFormat: text

# The GlobalHealthRuleSet convoy-defaults.
defaultRuleSet: true

rbac:
  # What Releases may do in this cluster:
  #   tenants        what their service accounts may
  #   rules          what `rules` allows
  #   cluster-admin  anything
  mode: tenants
  # tenants: the account of a Release that names none. It need not exist to be given a role.
  defaultAccount: convoy-deployer
  # tenants: if not empty, the only other names of accounts that a Release may act as.
  accounts: []
  rules: []

# For a cloud's workload identity, say.
serviceAccountAnnotations: {}

# A Service for Git push webhooks. It speaks plain HTTP.
webhook:
  enabled: false

# Each names a Secret whose key `url` holds the address.
notifications:
  slackSecret: ""
  webhookSecret: ""
  # What those two get. There are also finished and approval.
  categories: [failure, rollback, guard]
  # More receivers. Each has slackSecret or webhookSecret, and may have categories, namespaces and
  # a label selector.
  routes: []
  # What messages call this cluster.
  name: ""

# Carry out CycleNodeRequests. Flags such as --cloud-provider go in extraArgs.
nodes:
  enabled: false
  # Where the requests are.
  namespace: kube-system

# Make requests for stale nodes: `convoy nodes observe`.
observer:
  enabled: false
  args: []

# Reboot slots for Zincati: `convoy fleetlock serve`.
fleetlock:
  enabled: false
  # The groups of its configuration file.
  groups:
    - name: default

# `convoy graph serve`, whose only right in the cluster is to one ConfigMap.
graph:
  enabled: false
  args: [] # such as [--git, URL, --data, streams]

# A dashboard for a team, which signs in with OpenID Connect. Its Service speaks plain HTTP.
dashboard:
  enabled: false
  # Where browsers reach it, and the provider's URL.
  url: ""
  issuer: ""
  # Names a Secret with the keys client-id, client-secret and cookie-secret.
  secret: ""
  scope: openid email profile groups
  args: [] # for `convoy ui`, such as [--oidc-groups-prefix, "oidc:"]
  proxyArgs: [] # for oauth2-proxy

# For the controller.
extraArgs: []

# For every Pod.
env: []
envFrom: []
volumes: []
volumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
resources:
  requests:
    cpu: 50m
    memory: 64Mi
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

# A ServiceMonitor and a PrometheusRule, for the Prometheus operator.
monitoring:
  enabled: false
  labels: {}
