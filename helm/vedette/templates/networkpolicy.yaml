{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "vedette.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "vedette.selector" . | nindent 6 }}
      app.kubernetes.io/component: member
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: http}]
      from:
        - podSelector:
            matchLabels: {{- include "vedette.selector" . | nindent 14 }}
              app.kubernetes.io/component: test
        {{- range .Values.networkPolicy.scrapers }}
        - {{ toJson . }}
        {{- end }}
  egress: {{- include "vedette.egress" . | nindent 4 }}
{{- end }}
