{{- if .Values.graph.enabled }}
{{- if not .Values.graph.args }}
{{- fail "graph.args must say where the data is, such as [--git, URL, --data, streams]" }}
{{- end }}
{{- $own := dict "root" . "name" "convoy-graph" "component" "graph" "ports" (dict "graph" 8081 "metrics" 9081) }}
{{- $args := concat (list "graph" "serve" "--cache-dir=/var/cache/convoy") .Values.graph.args }}
{{- include "convoy.service" $own }}
{{- include "convoy.workload" (merge (dict "replicas" 2 "args" $args) $own) }}
{{- end }}
