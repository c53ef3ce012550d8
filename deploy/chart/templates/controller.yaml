{{- $own := dict "root" . "name" "convoy" "component" "controller" "account" "convoy" }}
{{- $args := list "controller" "--cache-dir=/var/cache/convoy" "--metrics-listen=:9090" }}
{{- $args = append $args (.Values.shards | empty | ternary "--leader-elect" (printf "--shards=%d" (int .Values.shards))) }}
{{- $args = concat $args (list (print "--log-level=" .Values.logLevel) (print "--log-format=" .Values.logFormat)) }}
{{- if eq .Values.rbac.mode "tenants" }}
{{- $args = concat $args (list "--multi-tenant" (print "--default-service-account=" .Values.rbac.defaultAccount)) }}
{{- end }}

{{- $ports := dict "metrics" 9090 }}
{{- if .Values.webhook.enabled }}
{{- $args = append $args "--listen=:8080" }}
{{- $_ := set $ports "webhook" 8080 }}
{{- include "convoy.service" (merge (dict "name" "convoy-webhook" "ports" (pick $ports "webhook")) $own) }}
{{- end }}

{{- $files := list }}
{{- range $kind := list "slack" "webhook" }}
{{- with index $.Values.notifications (print $kind "Secret") }}
{{- $args = append $args (printf "--notify-%s=/etc/convoy/%s" $kind $kind) }}
{{- $files = append $files (dict "secret" (dict "name" . "items" (list (dict "key" "url" "path" $kind)))) }}
{{- end }}
{{- end }}
{{- if and $files .Values.notifications.categories }}
{{- $args = append $args (print "--notify-on=" (join "," .Values.notifications.categories)) }}
{{- end }}
{{- $routes := list }}
{{- range $index, $given := .Values.notifications.routes }}
{{- $route := omit $given "slackSecret" "webhookSecret" }}
{{- $file := print "route-" $index }}
{{- $_ := set $route (ternary "slack" "webhook" (hasKey $given "slackSecret")) (print "/etc/convoy/" $file) }}
{{- $routes = append $routes $route }}
{{- $files = append $files (dict "secret" (dict "name" (or $given.slackSecret $given.webhookSecret) "items" (list (dict "key" "url" "path" $file)))) }}
{{- end }}
{{- if $routes }}
{{- $text := toYaml (dict "version" 1 "routes" $routes) }}
{{- /* A new name restarts the controller, which reads the file once. */}}
{{- $name := print "convoy-routes-" (sha256sum $text | trunc 8) }}
{{- $args = append $args "--notify-routes=/etc/convoy/routes.yaml" }}
{{- $files = append $files (dict "configMap" (dict "name" $name)) }}
---
apiVersion: v1
kind: ConfigMap
{{ include "convoy.metadata" (merge (dict "name" $name) $own) }}
data:
  routes.yaml: {{ toJson $text }}
{{- end }}
{{- with .Values.notifications.name }}
{{- $args = append $args (print "--notify-as=" .) }}
{{- end }}

{{- $env := list }}
{{- if .Values.nodes.enabled }}
{{- $env = list (dict "name" "CYCLOPS_NAMESPACE" "value" .Values.nodes.namespace) }}
{{- end }}

{{- include "convoy.account" (merge (dict "annotations" .Values.serviceAccountAnnotations) $own) }}
{{- include "convoy.service" (merge (dict "name" "convoy-metrics" "ports" (pick $ports "metrics")) $own) }}
{{- include "convoy.workload" (merge (dict "replicas" .Values.replicas "args" (concat $args .Values.extraArgs) "ports" $ports "env" $env "files" $files) $own) }}
