{{- define "convoy.monitoringMetadata" -}}
{{ include "convoy.metadata" (dict "root" . "name" "convoy" "component" "monitoring") }}
{{- with .Values.monitoring.labels }}
{{- toYaml . | nindent 4 }}
{{- end }}
{{- end }}

{{- if .Values.monitoring.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "convoy.monitoringMetadata" . }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: convoy
  endpoints:
    - port: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "convoy.monitoringMetadata" . }}
spec:
  {{- .Files.Get "alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
