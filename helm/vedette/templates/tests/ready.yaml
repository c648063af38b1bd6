{{- $m := include "vedette.member" (dict "root" . "own" dict) | fromJson -}}
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test
  labels: {{- include "vedette.labels" . | nindent 4 }}
    app.kubernetes.io/component: test
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  {{- include "vedette.pod" $m | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: ready
      {{- include "vedette.image" $m | nindent 6 }}
      command:
        - python
        - -c
        - |
          import sys, urllib.request
          for host in sys.argv[1:]:
              print(host, flush=True)
              urllib.request.urlopen(f"http://{host}:9464/readyz", timeout=10)
      args:
        {{- range include "vedette.members" . | fromJson }}
        {{- if ne .command "console" }}
        - {{ .fullname }}-0.{{ $.Release.Name }}-members
        {{- end }}
        {{- end }}
      resources:
        requests: {cpu: 10m, memory: 32Mi}
        limits: {memory: 64Mi}
      securityContext: {{- include "vedette.unprivileged" . | nindent 8 }}
