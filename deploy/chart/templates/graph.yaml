{{- if .Values.graph.enabled }}
{{- if not .Values.graph.args }}
{{- fail "graph.args must say where the data is, such as [--git, URL, --data, streams]" }}
{{- end }}
{{- $own := dict "root" . "name" "convoy-graph" "component" "graph" "account" "convoy-graph" "ports" (dict "graph" 8081 "metrics" 9081) }}
{{- $args := concat (list "graph" "serve" "--cache-dir=/var/cache/convoy" "--state-configmap=convoy-graph") .Values.graph.args }}
{{- include "convoy.account" $own }}
{{- include "convoy.service" $own }}
{{- include "convoy.workload" (merge (dict "replicas" 2 "args" $args) $own) }}
---
# The server keeps its last good streams here.
apiVersion: v1
kind: ConfigMap
{{ include "convoy.metadata" $own }}

{{- include "convoy.role" $own }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [convoy-graph]
    verbs: [get, patch]
{{- end }}
