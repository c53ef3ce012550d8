{{/* convoy has no port for the pages: only oauth2-proxy, in the same Pod, can reach its socket. */}}
{{- define "convoy.signIn" -}}
name: oauth2-proxy
command: [oauth2-proxy]
args:
  - --http-address=:4180
  - --upstream=unix:///run/convoy/ui.sock
  - --upstream-timeout=130s
  - --provider=oidc
  - {{ print "--oidc-issuer-url=" (required "set dashboard.issuer to your OpenID provider's URL" .issuer) | quote }}
  - {{ printf "--redirect-url=%s/oauth2/callback" (required "set dashboard.url to where browsers reach it" .url | trimSuffix "/") | quote }}
  - {{ print "--scope=" .scope | quote }}
  - --code-challenge-method=S256
  - --insecure-oidc-skip-nonce=false
  # RBAC decides what a person may do.
  - --email-domain=*
  - --pass-authorization-header
  - --pass-basic-auth=false
  - --pass-user-headers=false
  - --api-route=^/api/
  - --cookie-samesite=lax
  # So that a group which the provider takes away stops counting within a minute.
  - --cookie-refresh=40s
  - --request-logging=false
  {{- range .proxyArgs }}
  - {{ quote . }}
  {{- end }}
env:
  {{- $secret := required "set dashboard.secret to the Secret that has the client's credentials" .secret }}
  {{- range list "client-id" "client-secret" "cookie-secret" }}
  - name: OAUTH2_PROXY_{{ . | upper | replace "-" "_" }}
    valueFrom:
      secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}
  {{- end }}
ports:
  - {name: http, containerPort: 4180}
readinessProbe:
  httpGet: {path: /ping, port: http}
{{- end }}

{{- if .Values.dashboard.enabled }}
{{- $own := dict "root" . "name" "convoy-dashboard" "component" "dashboard" "account" "convoy-dashboard" }}
{{- $args := list "ui" "--socket=/run/convoy/ui.sock" "--metrics-listen=:8080" (print "--controller-namespace=" .Release.Namespace) (print "--cycle-namespace=" .Values.nodes.namespace) }}
{{- $sidecar := include "convoy.signIn" .Values.dashboard | fromYaml }}
{{- include "convoy.account" $own }}
{{- include "convoy.service" (merge (dict "ports" (dict "http" 80 "metrics" 8080)) $own) }}
{{- include "convoy.workload" (merge (dict "replicas" 1 "args" (concat $args .Values.dashboard.args) "ports" (dict "metrics" 8080) "sidecar" $sidecar) $own) }}

{{- include "convoy.role" (merge (dict "namespace" "-") $own) }}
  # One watch for each kind serves all pages.
  - apiGroups: [core.convoy.kumodo.io]
    resources: [releases, clusters, fleets, updatestreams]
    verbs: [get, list, watch]
  - apiGroups: [atlassian.com]
    resources: [nodegroups, cyclenoderequests, cyclenodestatuses]
    verbs: [get, list, watch]
  # Everything else is read, and every action taken, as the person.
  - apiGroups: [""]
    resources: [users, groups]
    verbs: [impersonate]
  # Inventories, and the values that are masked in manifests and logs.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]

{{- include "convoy.role" $own }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]

{{- range $name, $acts := dict "convoy-viewer" false "convoy-operator" true }}
---
# For your own bindings.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "convoy.metadata" (merge (dict "name" $name "namespace" "-") $own) }}
rules:
  - apiGroups: [core.convoy.kumodo.io]
    resources: [releases, clusters, fleets, updatestreams]
    verbs: [get, list, watch]
  - apiGroups: [atlassian.com]
    resources: [nodegroups, cyclenoderequests, cyclenodestatuses]
    verbs: [get, list, watch]
  {{- if $acts }}
  - apiGroups: [core.convoy.kumodo.io]
    resources: [releases, clusters, fleets]
    verbs: [patch]
  - apiGroups: [atlassian.com]
    resources: [nodegroups, cyclenoderequests]
    verbs: [patch]
  - apiGroups: [atlassian.com]
    resources: [cyclenoderequests]
    verbs: [create]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  {{- end }}
{{- end }}
{{- end }}
