{{- $own := dict "root" . "component" "controller" "account" "convoy" }}
{{- include "convoy.role" (merge (dict "name" "convoy" "namespace" "-") $own) }}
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

{{- include "convoy.role" (merge (dict "name" "convoy") $own) }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]

{{- include "convoy.role" (merge (dict "name" "convoy-deploy" "namespace" "-") $own) }}
{{- with .Values.rbac }}
{{- if and .rules (ne .mode "rules") }}
{{- fail "rbac.rules needs rbac.mode=rules" }}
{{- else if and .accounts (ne .mode "tenants") }}
{{- fail "rbac.accounts needs rbac.mode=tenants" }}
{{- end }}
{{- if eq .mode "tenants" }}
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [impersonate]
    {{- if .accounts }}
    resourceNames: {{ append .accounts .defaultAccount | uniq | toJson }}
    {{- end }}
{{- else if eq .mode "rules" }}
  # The causes of bad health.
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  {{- with .rules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- else }}
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: ["*"]
{{- end }}
{{- end }}
