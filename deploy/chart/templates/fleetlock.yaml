{{- if .Values.fleetlock.enabled }}
{{- $own := dict "root" . "name" "convoy-fleetlock" "component" "fleetlock" "account" "convoy-fleetlock" "ports" (dict "metrics" 8080) }}
{{- $args := list "fleetlock" "serve" "--config=/etc/convoy/groups.yaml" }}
{{- $files := list (dict "configMap" (dict "name" $own.name)) }}
{{- include "convoy.account" $own }}
{{- include "convoy.service" $own }}
{{- include "convoy.workload" (merge (dict "replicas" 2 "args" $args "files" $files) $own) }}

{{- include "convoy.role" (merge (dict "namespace" "-") $own) }}
{{- include "convoy.drainRules" . }}

{{- include "convoy.role" $own }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch]
---
apiVersion: v1
kind: ConfigMap
{{ include "convoy.metadata" $own }}
data:
  groups.yaml: {{ dict "format" 1 "groups" .Values.fleetlock.groups | toYaml | quote }}
{{- end }}
