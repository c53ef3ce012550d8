{{- if .Values.observer.enabled }}
{{- $own := dict "root" . "name" "convoy-observer" "component" "observer" "account" "convoy-observer" "ports" (dict "metrics" 8080) }}
{{- $args := list "nodes" "observe" (print "--namespace=" .Values.nodes.namespace) "--prometheus-address=" }}
{{- include "convoy.account" (merge (dict "annotations" .Values.serviceAccountAnnotations) $own) }}
{{- include "convoy.service" $own }}
{{- include "convoy.workload" (merge (dict "replicas" 1 "args" (concat $args .Values.observer.args)) $own) }}

{{- include "convoy.role" (merge (dict "namespace" "-") $own) }}
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets, controllerrevisions]
    verbs: [list]
  - apiGroups: [atlassian.com]
    resources: [nodegroups]
    verbs: [list]

{{- include "convoy.role" (merge (dict "namespace" .Values.nodes.namespace) $own) }}
  - apiGroups: [atlassian.com]
    resources: [cyclenoderequests]
    verbs: [get, list, create]
{{- end }}
