{{- if .Values.nodes.enabled }}
{{- $own := dict "root" . "name" "convoy-nodes" "component" "controller" "account" "convoy" }}
{{- include "convoy.role" (merge (dict "namespace" "-") $own) }}
{{- include "convoy.drainRules" . }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [delete]
  - apiGroups: [atlassian.com]
    resources: [nodegroups]
    verbs: [get, list, watch, patch]
  - apiGroups: [atlassian.com]
    resources: [nodegroups/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [statefulsets, replicasets]
    verbs: [get]

{{- include "convoy.role" (merge (dict "namespace" .Values.nodes.namespace) $own) }}
  - apiGroups: [atlassian.com]
    resources: [cyclenoderequests, cyclenodestatuses]
    verbs: [get, list, watch, create, update, delete]
  # A create cannot be limited to a name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cyclops-lock]
    verbs: [update, delete]
{{- end }}
