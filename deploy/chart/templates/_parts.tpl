{{/*
A cluster takes one convoy, as the controller watches all namespaces. So names are fixed.
Each of these takes a dict with `root` (the chart's context), `name` and `component`.
*/}}

{{- define "convoy.selector" -}}
app.kubernetes.io/name: convoy
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{/* `namespace` replaces the release's; "-" is none. */}}
{{- define "convoy.metadata" -}}
metadata:
  name: {{ .name }}
  {{- if ne (.namespace | default "") "-" }}
  namespace: {{ .namespace | default .root.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- include "convoy.selector" . | nindent 4 }}
{{- end }}

{{- define "convoy.account" }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "convoy.metadata" . }}
{{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
{{- end }}
{{- end }}

{{/* A binding for `account`, and the head of its role; the caller goes on with the rules. */}}
{{- define "convoy.role" }}
{{- $kind := eq (.namespace | default "") "-" | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "convoy.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ .root.Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "convoy.metadata" . }}
rules:
{{- end }}

{{/* `ports` maps names to numbers. */}}
{{- define "convoy.service" }}
---
apiVersion: v1
kind: Service
{{ include "convoy.metadata" . }}
spec:
  selector:
    {{- include "convoy.selector" . | nindent 4 }}
  ports:
    {{- range $name, $port := .ports }}
    - name: {{ $name }}
      port: {{ $port }}
      targetPort: {{ $name }}
    {{- end }}
{{- end }}

{{- define "convoy.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{/*
Takes `replicas`, `args` and `ports`, of which "metrics" has the probes; and optionally `account`,
`env`, `files`, which are the sources of a projected volume at /etc/convoy, and `sidecar`, a second
container from the same image, which shares /run/convoy.
*/}}
{{- define "convoy.workload" }}
{{- $values := .root.Values }}
{{- if gt (int .replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "convoy.metadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "convoy.selector" . | nindent 6 }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "convoy.metadata" . }}
spec:
  replicas: {{ .replicas }}
  selector:
    matchLabels:
      {{- include "convoy.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "convoy.selector" . | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- if .account }}
      serviceAccountName: {{ .account }}
      {{- else }}
      automountServiceAccountToken: false
      {{- end }}
      enableServiceLinks: false
      # So the sandbox is process 1, and reaps what a killed git leaves behind.
      shareProcessNamespace: true
      securityContext:
        {{- toYaml $values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with index $values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      # Not a second spread constraint: on nodes without a zone, the scheduler would drop both.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "convoy.selector" . | nindent 20 }}
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "convoy.selector" . | nindent 14 }}
      containers:
        - name: {{ .component }}
          image: {{ required "set image to where you pushed what `make image` built" $values.image | quote }}
          imagePullPolicy: {{ $values.imagePullPolicy }}
          args:
            {{- toYaml .args | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            {{- with concat (.env | default list) $values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with $values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            {{- range $name, $port := .ports }}
            - name: {{ $name }}
              containerPort: {{ $port }}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          {{- include "convoy.confined" . | nindent 10 }}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/convoy}
            - {name: tmp, mountPath: /tmp}
            {{- if .files }}
            - {name: files, mountPath: /etc/convoy, readOnly: true}
            {{- end }}
            {{- if .sidecar }}
            - {name: run, mountPath: /run/convoy}
            {{- end }}
            {{- with $values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .sidecar }}
        - {{ toYaml . | indent 10 | trim }}
          image: {{ $values.image | quote }}
          imagePullPolicy: {{ $values.imagePullPolicy }}
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          {{- include "convoy.confined" . | nindent 10 }}
          volumeMounts:
            - {name: run, mountPath: /run/convoy}
            {{- with $values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- end }}
      volumes:
        {{- if .sidecar }}
        - {name: run, emptyDir: {}}
        {{- end }}
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- with .files }}
        - name: files
          projected:
            sources:
              {{- toYaml . | nindent 14 }}
        {{- end }}
        {{- with $values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}

{{/* Rules for a ClusterRole. */}}
{{- define "convoy.drainRules" }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get]
{{- end }}
