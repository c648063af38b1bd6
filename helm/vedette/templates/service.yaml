apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-members
  labels: {{- include "vedette.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "vedette.selector" . | nindent 4 }}
    app.kubernetes.io/component: member
  ports:
    - {name: http, port: 9464, targetPort: http}
