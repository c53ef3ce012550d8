# Written from deploy/chart by `make generate`. 'convoy install' applies this file.
apiVersion: v1
kind: Namespace
metadata:
  name: convoy-system
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: convoy
  namespace: "convoy-system"
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: convoy
      app.kubernetes.io/component: controller
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: convoy
  namespace: "convoy-system"
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: convoy
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [core.convoy.kumodo.io]
    resources: [releases, clusters, fleets, releasetemplates, updatestreams]
    verbs: [get, list, watch]
  - apiGroups: [source.convoy.kumodo.io]
    resources: [gitrepositories, helmregistries, ociregistries]
    verbs: [get, list, watch]
  - apiGroups: [extensions.convoy.kumodo.io]
    resources: [healthrulesets, globalhealthrulesets]
    verbs: [get, list, watch]
  - apiGroups: [core.convoy.kumodo.io]
    resources: [releases/status, clusters/status, fleets/status, updatestreams/status]
    verbs: [patch]
  - apiGroups: [source.convoy.kumodo.io]
    resources: [gitrepositories/status, helmregistries/status, ociregistries/status]
    verbs: [patch]
  - apiGroups: [extensions.convoy.kumodo.io]
    resources: [healthrulesets/status, globalhealthrulesets/status]
    verbs: [patch]
  # Finalizers.
  - apiGroups: [core.convoy.kumodo.io]
    resources: [releases, clusters, fleets]
    verbs: [patch]
  # A Fleet makes and removes Releases.
  - apiGroups: [core.convoy.kumodo.io]
    resources: [releases]
    verbs: [create, delete]
  # A standby passes a push on to the leader.
  - apiGroups: [source.convoy.kumodo.io]
    resources: [gitrepositories]
    verbs: [patch]
  # Credentials, and each Release's inventory and stored renders.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  # Known hosts and signers; whether a namespace is being deleted.
  - apiGroups: [""]
    resources: [configmaps, namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: convoy-deploy
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: convoy
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: convoy
subjects:
  - kind: ServiceAccount
    name: convoy
    namespace: "convoy-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: convoy-deploy
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: convoy-deploy
subjects:
  - kind: ServiceAccount
    name: convoy
    namespace: "convoy-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: convoy
  namespace: "convoy-system"
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: convoy
  namespace: "convoy-system"
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: convoy
subjects:
  - kind: ServiceAccount
    name: convoy
    namespace: "convoy-system"
---
apiVersion: v1
kind: Service
metadata:
  name: convoy-metrics
  namespace: "convoy-system"
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
spec:
  selector:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
  ports:
    - name: metrics
      port: 9090
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: convoy
  namespace: "convoy-system"
  labels:
    app.kubernetes.io/name: convoy
    app.kubernetes.io/component: controller
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: convoy
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: convoy
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: convoy
      enableServiceLinks: false
      # So the sandbox is process 1, and reaps what a killed git leaves behind.
      shareProcessNamespace: true
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      # Not a second spread constraint: on nodes without a zone, the scheduler would drop both.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: convoy
                    app.kubernetes.io/component: controller
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: convoy
              app.kubernetes.io/component: controller
      containers:
        - name: controller
          image: "localhost/convoy:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - controller
            - --cache-dir=/var/cache/convoy
            - --metrics-listen=:9090
            - --leader-elect
            - --log-level=info
            - --log-format=text
            - --multi-tenant
            - --default-service-account=convoy-deployer
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: metrics
              containerPort: 9090
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: cache, mountPath: /var/cache/convoy}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
