{{- range include "vedette.members" . | fromJson }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .fullname }}
  labels: {{- include "vedette.labels" $ | nindent 4 }}
data:
  vedette.yaml: |
    {{- toYaml .config | nindent 4 }}
{{- end }}
