{{- if .Values.nodes.enabled }}
{{- $own := dict "root" . "name" "convoy-nodes" "component" "controller" "account" "convoy" }}
{{- include "convoy.role" (merge (dict "namespace" "-") $own) }}
{{- include "convoy.drainRules" . }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [delete]
  - apiGroups: [atlassian.com]
    resources: [nodegroups]
    verbs: [get, list, watch]

{{- include "convoy.role" (merge (dict "namespace" .Values.nodes.namespace) $own) }}
  - apiGroups: [atlassian.com]
    resources: [cyclenoderequests, cyclenodestatuses]
    verbs: [get, list, watch, update, delete]
  - apiGroups: [atlassian.com]
    resources: [cyclenodestatuses]
    verbs: [create]
  # A create cannot be limited to a name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cyclops-lock]
    verbs: [update, delete]
{{- end }}
