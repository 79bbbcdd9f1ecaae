# For `promtool test rules`. Server a is in trouble and server b is well.
rule_files:
  - alerts.yml
tests:
  - interval: 1m
    input_series:
      - series: up{job="tickwire",instance="a"}
        values: 0x20
      - series: up{job="tickwire",instance="b"}
        values: 1x20
      - series: tickwire_running{job="tickwire",instance="a"}
        values: 0x20
      - series: tickwire_running{job="tickwire",instance="b"}
        values: 1x20
      - series: tickwire_ticks_total{job="tickwire",instance="a"}
        values: 0+1000x20
      - series: tickwire_ticks_total{job="tickwire",instance="b"}
        values: 0+1000x20
      - series: tickwire_tick_overruns_total{job="tickwire",instance="a"}
        values: 0+100x20
      - series: tickwire_tick_overruns_total{job="tickwire",instance="b"}
        values: 0+10x20
      - series: tickwire_tick_multiplier{job="tickwire",instance="a"}
        values: 2x20
      - series: tickwire_tick_multiplier{job="tickwire",instance="b"}
        values: 1x20
      - series: tickwire_outbound_expected_packets_total{job="tickwire",instance="a"}
        values: 0+1000x20
      - series: tickwire_outbound_expected_packets_total{job="tickwire",instance="b"}
        values: 0+1000x20
      - series: tickwire_outbound_missing_packets_total{job="tickwire",instance="a"}
        values: 0+190x20
      - series: tickwire_outbound_missing_packets_total{job="tickwire",instance="b"}
        values: 0+10x20
      - series: tickwire_inbound_expected_packets_total{job="tickwire",instance="a"}
        values: 0+1000x20
      - series: tickwire_inbound_expected_packets_total{job="tickwire",instance="b"}
        values: 0+1000x20
      - series: tickwire_inbound_missing_packets_total{job="tickwire",instance="a"}
        values: 0+150x20
      - series: tickwire_inbound_missing_packets_total{job="tickwire",instance="b"}
        values: 0+10x20
      - series: tickwire_records_total{job="tickwire",instance="a",sent_as="whole"}
        values: 0+750x20
      - series: tickwire_records_total{job="tickwire",instance="b",sent_as="whole"}
        values: 0+10x20
      - series: tickwire_records_total{job="tickwire",instance="a",sent_as="difference"}
        values: 0+250x20
      - series: tickwire_records_total{job="tickwire",instance="b",sent_as="difference"}
        values: 0+990x20
    alert_rule_test:
      - eval_time: 15m
        alertname: TickwireUnreachable
        exp_alerts:
          - exp_labels: { severity: warning, job: tickwire, instance: a }
            exp_annotations: { summary: "a does not answer scrapes." }
      - eval_time: 15m
        alertname: TickwireNotTicking
        exp_alerts:
          - exp_labels: { severity: critical, job: tickwire, instance: a }
            exp_annotations: { summary: "a is alive, but its game has stopped ticking." }
      - eval_time: 15m
        alertname: TickwireTicksOverrun
        exp_alerts:
          - exp_labels: { severity: warning, job: tickwire, instance: a }
            exp_annotations: { summary: "10% of the ticks of a overrun." }
      - eval_time: 15m
        alertname: TickwireSlowedDown
        exp_alerts:
          - exp_labels: { severity: critical, job: tickwire, instance: a }
            exp_annotations: { summary: "a is overloaded, and its ticks are 2 times as long." }
      - eval_time: 15m
        alertname: TickwireFleetLosesOutbound
        exp_alerts:
          - exp_labels: { severity: critical, job: tickwire }
            exp_annotations: { summary: "10% of the packets to players are lost." }
      - eval_time: 15m
        alertname: TickwireFleetLosesInbound
        exp_alerts:
          - exp_labels: { severity: critical, job: tickwire }
            exp_annotations: { summary: "8% of the packets from players are lost." }
      - eval_time: 15m
        alertname: TickwireMostlyWholeRecords
        exp_alerts:
          - exp_labels: { severity: warning, job: tickwire, instance: a }
            exp_annotations: { summary: "a sends 75% of its records whole." }
