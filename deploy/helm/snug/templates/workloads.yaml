{{- range $name, $own := .Values.parts }}
{{- $part := mergeOverwrite (deepCopy $.Values.defaults) $own }}
{{- $this := list $ $name }}
{{- $gateway := eq $name "gateway" }}
{{- $env := include "snug.env" $this | fromYaml }}
{{- /* A later setting replaces an earlier one whole, and the file that would have held it. */}}
{{- range $settings := list $.Values.env $.Values.defaults.env $own.env }}
{{- range $key, $value := $settings }}
{{- $_ := set (unset $env (print $key "_FILE")) $key $value }}
{{- end }}
{{- end }}
{{- $mounts := dict }}
{{- with $.Values.tls.caSecret }}{{ $_ := set $mounts "ca" (list . "/run/secrets/snug-ca") }}{{ end }}
{{- if not $gateway }}
{{- $_ := set $mounts "secrets" (list $.Values.existingSecret $.Values.secretMountPath) }}
{{- with $.Values.tls.existingSecret }}{{ $_ := set $mounts "tls" (list . "/run/secrets/snug-tls") }}{{ end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "snug.metadata" $this }}
spec:
  {{- if not $part.autoscaling.enabled }}
  replicas: {{ $part.replicas }}
  {{- end }}
  # The gateway finds a new replica through DNS, whose answers are cached for up to 30 seconds.
  minReadySeconds: 35
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "snug.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "snug.selector" $this | nindent 8 }}
      {{- with $part.podAnnotations }}
      annotations:
        {{- range $key, $value := . }}
        {{ $key | quote }}: {{ include "snug.text" $value }}
        {{- end }}
      {{- end }}
    spec:
      {{- with $part.serviceAccountName | default (include "snug.serviceAccount" $) }}
      serviceAccountName: {{ . | quote }}
      {{- end }}
      automountServiceAccountToken: {{ and $.Values.serviceAccount.automount (not $gateway) }}
      # Service links would add SNUG_* variables of their own.
      enableServiceLinks: false
      # After the delay, calls and then background work get 10 seconds each to finish, and traces 2.
      terminationGracePeriodSeconds: {{ add $env.SNUG_SHUTDOWN_DELAY_SECONDS 25 }}
      imagePullSecrets: {{ toJson $.Values.image.pullSecrets }}
      nodeSelector: {{ toJson $part.nodeSelector }}
      tolerations: {{ toJson $part.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "snug.selector" $this | nindent 14 }}
      containers:
        - name: snug
          image: {{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}
          args: [serve, {{ $name }}]
          env:
            {{- /* These come first, so that a value can name one as $(NAME). */}}
            {{- range $key, $value := $env }}
            {{- if kindIs "map" $value }}
            - name: {{ $key }}
              valueFrom: {{ toJson $value.valueFrom }}
            {{- end }}
            {{- end }}
            {{- range $key, $value := $env }}
            {{- if not (kindIs "map" $value) }}
            - name: {{ $key }}
              value: {{ include "snug.text" $value }}
            {{- end }}
            {{- end }}
          ports:
            - { name: {{ ternary "http" "grpc" $gateway }}, containerPort: {{ ternary 4000 50051 $gateway }} }
            - { name: ops, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /readyz, port: ops }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: ops }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            timeoutSeconds: 3
          resources: {{ toJson $part.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          {{- if $mounts }}
          volumeMounts:
            {{- range $volume, $mount := $mounts }}
            - { name: {{ $volume }}, mountPath: {{ last $mount | quote }}, readOnly: true }
            {{- end }}
      volumes:
        {{- range $volume, $mount := $mounts }}
        - { name: {{ $volume }}, secret: { secretName: {{ first $mount | quote }} } }
        {{- end }}
          {{- end }}
---
apiVersion: v1
kind: Service
{{ include "snug.metadata" $this }}
spec:
  {{- if not $gateway }}
  # Headless, so that callers see every replica: a gRPC connection would otherwise stay with one.
  clusterIP: None
  {{- end }}
  selector: {{- include "snug.selector" $this | nindent 4 }}
  ports:
    - { name: {{ ternary "http" "grpc" $gateway }}, port: {{ ternary 4000 50051 $gateway }} }
    - { name: ops, port: 9464 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "snug.metadata" $this }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "snug.selector" $this | nindent 6 }}
{{- if $part.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "snug.metadata" $this }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ include "snug.name" $this }} }
  minReplicas: {{ $part.autoscaling.minReplicas }}
  maxReplicas: {{ $part.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $part.autoscaling.targetCPUUtilizationPercentage }} }
{{- end }}
{{- end }}
