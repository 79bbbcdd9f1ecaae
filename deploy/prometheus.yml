# What to add to a Prometheus that runs in the fleet's cluster.
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: tickwire
    scrape_interval: 15s
    authorization:
      credentials_file: /etc/tickwire-inspect/token
    kubernetes_sd_configs:
      - role: pod
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_label_app, __meta_kubernetes_pod_container_port_name]
        regex: tickwire;metrics
        action: keep
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance
