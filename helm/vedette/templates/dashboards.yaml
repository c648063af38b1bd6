{{- if .Values.monitoring.dashboards }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboards
  labels: {{- include "vedette.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data: {{- (.Files.Glob "files/dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
