{{- range $name, $m := include "vedette.members" . | fromJson }}
{{- $isConsole := eq .command "console" }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .fullname }}
  labels: {{- include "vedette.labels" $ | nindent 4 }}
spec:
  replicas: 1  # a site's share, and a tier's registry, has one owner
  podManagementPolicy: Parallel  # or a pod that never got ready would hold up its own repair
  serviceName: {{ $.Release.Name }}-members
  selector:
    matchLabels: {{- include "vedette.selector" $ | nindent 6 }}
      vedette/member: {{ $name }}
  template:
    metadata:
      labels: {{- include "vedette.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $isConsole | ternary "console" "member" }}
        vedette/member: {{ $name }}
      annotations:
        checksum/config: {{ include "vedette.needsRestart" .config | sha256sum | quote }}
    spec:
      {{- include "vedette.pod" . | nindent 6 }}
      {{- with .runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: {{ .command }}
          {{- include "vedette.image" . | nindent 10 }}
          args: [{{ .command }}]
          env:
            - {name: VEDETTE_CONFIG, value: /etc/vedette/config/vedette.yaml}
            {{- if $isConsole }}
            {{- /* `kubectl port-forward` comes in over loopback. */}}
            - {name: VEDETTE_CONSOLE__LISTEN, value: "0.0.0.0:9460"}
            {{- else }}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: VEDETTE_{{ upper .command }}__LISTEN, value: "$(POD_IP):9464"}
            {{- end }}
          ports:
            - {name: http, containerPort: {{ $isConsole | ternary 9460 9464 }}}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: {{ $isConsole | ternary "/healthz" "/readyz" }}, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .resources }}
          securityContext: {{- include "vedette.unprivileged" . | nindent 12 }}
          volumeMounts:
            {{- /* With a subPath, an edit would never arrive. */}}
            - {name: config, mountPath: /etc/vedette/config, readOnly: true}
            - {name: state, mountPath: /var/lib/vedette}
            - {name: tmp, mountPath: /tmp}
            {{- if .keySecret }}
            {{- /* With a subPath, a replaced roster would never arrive. */}}
            - {name: keys, mountPath: /etc/vedette/keys, readOnly: true}
            {{- end }}
            {{- if .kafkaSecret }}
            - {name: kafka, mountPath: /etc/vedette/kafka, readOnly: true}
            {{- end }}
            {{- range .volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ .fullname }}}}
        - {name: tmp, emptyDir: {sizeLimit: 1Gi}}
        {{- with .keySecret }}
        - {name: keys, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
        {{- end }}
        {{- with .kafkaSecret }}
        - {name: kafka, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
        {{- end }}
        {{- range .volumes }}
        - {{ toJson . }}
        {{- end }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .storage.className }}
        storageClassName: {{ . }}
        {{- end }}
        resources:
          requests: {storage: {{ .storage.size }}}
{{- end }}
