{{- /* A pod of its own, since a pod's containers share their network. */}}
{{- range $name, $m := include "vedette.members" . | fromJson }}
{{- if .enforces }}
{{- $_ := required (print "agents.sites." .site ".node must name the gateway whose firewall it writes") .node }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-enforcer-{{ trimPrefix "agent-" $name }}
  labels: {{- include "vedette.labels" $ | nindent 4 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "vedette.selector" $ | nindent 6 }}
      vedette/enforces-for: {{ $name }}
  template:
    metadata:
      labels: {{- include "vedette.labels" $ | nindent 8 }}
        app.kubernetes.io/component: enforcer
        vedette/enforces-for: {{ $name }}
    spec:
      {{- include "vedette.pod" . | nindent 6 }}
      hostNetwork: true
      dnsPolicy: Default  # the gateway's own DNS servers, which it refuses to block
      containers:
        - name: enforcer
          {{- include "vedette.image" . | nindent 10 }}
          # Kubernetes gives a user other than root no capability that lasts beyond the first program.
          command: [setpriv-net-admin, --inh-caps=+net_admin, --ambient-caps=+net_admin, vedette]
          args: [enforcer, --socket, /run/vedette/socket]
          readinessProbe:
            exec: {command: [test, -S, /run/vedette/socket]}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext: {{- include "vedette.unprivileged" . | nindent 12 }}
              add: [NET_ADMIN]
          volumeMounts:
            - {name: state, mountPath: /run/vedette, subPath: enforcer}
      volumes:
        - {name: state, persistentVolumeClaim: {claimName: state-{{ .fullname }}-0}}
{{- end }}
{{- end }}
