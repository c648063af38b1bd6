{{- if .Values.monitoring.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
  labels: {{- merge (include "vedette.labels" . | fromYaml) .Values.monitoring.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "vedette.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: 30s
      relabelings:
        - {action: replace, targetLabel: job, replacement: vedette}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_label_vedette_member]}
{{- end }}
