# A fleet of demo servers. docs/do/deploying.md says how to make the two objects that it mounts.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: tickwire
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7777
          protocol: UDP
      health:
        # Health starts with the first tick, so this must cover loading the world.
        initialDelaySeconds: 30
        periodSeconds: 2
        failureThreshold: 3
      template:
        metadata:
          labels:
            app: tickwire
        spec:
          # Longer than --drain and the 15 s that goodbyes may take.
          terminationGracePeriodSeconds: 60
          containers:
            - name: game
              # Replace it with the name that you pushed the image under.
              image: tickwire:0.1.0
              args:
                - demo
                - --clients=0
                - --listen=0.0.0.0:7777
                - --agones
                - --drain=30
                - --ticket-key=/etc/tickwire/tickets.pub
                - --inspect=0.0.0.0:7878
              env:
                - name: TICKWIRE_INSPECT_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: tickwire-inspect
                      key: token
              ports:
                - name: metrics
                  containerPort: 7878
              resources:
                requests:
                  cpu: 500m
                  memory: 128Mi
                limits:
                  memory: 1Gi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                runAsNonRoot: true
              volumeMounts:
                - name: tickets
                  mountPath: /etc/tickwire
                  readOnly: true
          volumes:
            - name: tickets
              configMap:
                name: tickwire-tickets
