groups:
  - name: tickwire
    rules:
      - alert: TickwireUnreachable
        expr: up{job="tickwire"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      - alert: TickwireNotTicking
        expr: tickwire_running == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is alive, but its game has stopped ticking."

      - alert: TickwireTicksOverrun
        expr: rate(tickwire_tick_overruns_total[2m]) / rate(tickwire_ticks_total[2m]) > 0.05
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the ticks of {{ $labels.instance }} overrun."

      - alert: TickwireSlowedDown
        expr: tickwire_tick_multiplier > 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is overloaded, and its ticks are {{ $value }} times as long."

      # One player's bad link is no reason to wake anyone, so loss is summed over the fleet.
      - alert: TickwireFleetLosesOutbound
        expr: >
          sum by (job) (rate(tickwire_outbound_missing_packets_total[5m]))
          / sum by (job) (rate(tickwire_outbound_expected_packets_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the packets to players are lost."

      - alert: TickwireFleetLosesInbound
        expr: >
          sum by (job) (rate(tickwire_inbound_missing_packets_total[5m]))
          / sum by (job) (rate(tickwire_inbound_expected_packets_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the packets from players are lost."

      - alert: TickwireMostlyWholeRecords
        expr: >
          sum without (sent_as) (rate(tickwire_records_total{sent_as="whole"}[5m]))
          / sum without (sent_as) (rate(tickwire_records_total[5m])) > 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} sends {{ $value | humanizePercentage }} of its records whole."
