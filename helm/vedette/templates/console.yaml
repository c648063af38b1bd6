{{- /* Its pod is in statefulset.yaml, as the member `responder`. */}}
{{- if .Values.console.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-console
  labels: {{- include "vedette.labels" . | nindent 4 }}
spec:
  selector: {{- include "vedette.selector" . | nindent 4 }}
    app.kubernetes.io/component: console
  ports:
    - {name: web, port: 9460, targetPort: http}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-console
  labels: {{- include "vedette.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "vedette.selector" . | nindent 6 }}
      app.kubernetes.io/component: console
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty `from` would admit everyone. */}}
  {{- with .Values.networkPolicy.consoleClients }}
  ingress:
    - {ports: [{port: http}], from: {{ toJson . }}}
  {{- end }}
  egress: {{- include "vedette.egress" . | nindent 4 }}
{{- end }}
{{- end }}
