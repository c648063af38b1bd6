{{- if .Values.topics.enabled }}
{{- $jobs := dict }}
{{- $shared := dict }}
{{- range include "vedette.fleet" . | fromJson }}
  {{- if and (ne .command "console") (or .enabled $.Values.aggregator.enabled) }}
    {{- $buses := pick .config "bus" "fleet_bus" | toJson | replace "{member}" $.Values.topics.user }}
    {{- $_ := set $jobs $buses (append (get $jobs $buses | default list) .site | compact | uniq) }}
    {{- if gt (int .shares) 1 }}{{ $_ := set $shared .site (dict "share" (print "1/" .shares)) }}{{ end }}
  {{- end }}
{{- end }}
{{- $m := include "vedette.member" (dict "root" . "own" dict) | fromJson }}
{{- range $buses, $sites := $jobs }}
{{- if and (contains "_file\":" $buses) (not $.Values.topics.secret) }}
  {{- fail "topics.secret must name a Secret with the files of the bus's tls and sasl, or topics.enabled be false" }}
{{- end }}
---
{{- /*
A Job cannot be changed, so its name follows its content. As a hook after the install it would never
run under --wait, since no member is ready without its topics.
*/}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-topics-{{ list $buses $sites $m $.Values.topics $.Chart.Version $.Chart.AppVersion $shared | toJson | sha256sum | trunc 8 }}
  labels: {{- include "vedette.labels" $ | nindent 4 }}
spec:
  backoffLimit: 10
  template:
    metadata:
      labels: {{- include "vedette.labels" $ | nindent 8 }}
        app.kubernetes.io/component: topics
    spec:
      {{- include "vedette.pod" $m | nindent 6 }}
      restartPolicy: OnFailure
      containers:
        - name: topics
          {{- include "vedette.image" $m | nindent 10 }}
          args:
            - topics
            {{- range $sites }}
            - --site={{ . }}
            {{- end }}
          env:
            {{- range $key, $bus := fromJson $buses }}
            - {name: VEDETTE_{{ upper $key }}, value: {{ toJson $bus | quote }}}
            {{- end }}
            {{- if $shared }}
            - {name: VEDETTE_SITES, value: {{ toJson $shared | quote }}}
            {{- end }}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext: {{- include "vedette.unprivileged" . | nindent 12 }}
      {{- with $.Values.topics.secret }}
          volumeMounts:
            - {name: kafka, mountPath: /etc/vedette/keys, readOnly: true}
            - {name: kafka, mountPath: /etc/vedette/kafka, readOnly: true}
      volumes:
        - {name: kafka, secret: {secretName: {{ quote . }}, defaultMode: 0440}}
      {{- end }}
{{- end }}
{{- end }}
