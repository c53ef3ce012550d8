# For `promtool test rules`.
rule_files: [../../deploy/monitoring/alerts.yaml]
tests:
  - name: replicas that all stand by
    interval: 1m
    input_series:
      - {series: 'convoy_leader{pod="a"}', values: 0x30}
    alert_rule_test:
      - alertname: ConvoyHasNoLeader
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No convoy controller leads, so changes wait and drift stays.
  - name: no replica at all
    interval: 1m
    input_series:
      - {series: 'convoy_build_info', values: 1x30}
    alert_rule_test:
      - alertname: ConvoyHasNoLeader
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No convoy controller leads, so changes wait and drift stays.
  - name: a change of leader
    interval: 1m
    input_series:
      - {series: 'convoy_leader{pod="a"}', values: 1x17 0x12}
      - {series: 'convoy_leader{pod="b"}', values: 0x18 1x11}
    alert_rule_test:
      - alertname: ConvoyHasNoLeader
        eval_time: 20m
        exp_alerts: []
  - name: a kind that cannot be listed
    interval: 1m
    input_series:
      - {series: 'convoy_watch_failing{kind="Fleet"}', values: 1x30}
      - {series: 'convoy_watch_failing{kind="Release"}', values: 0x30}
    alert_rule_test:
      - alertname: ConvoyCannotWatch
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, kind: Fleet}
            exp_annotations:
              summary: convoy cannot list Fleet objects. Check its CRDs and rights.
  - name: failures add up over shards, and a closed window is none
    interval: 1m
    input_series:
      - {series: 'convoy_releases{pod="a", reason="ApplyFailed"}', values: 1x30}
      - {series: 'convoy_releases{pod="b", reason="ApplyFailed"}', values: 2x30}
      - {series: 'convoy_releases{reason="WaitingForWindow"}', values: 9x30}
    alert_rule_test:
      - alertname: ConvoyReleasesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, reason: ApplyFailed}
            exp_annotations:
              summary: 3 Release(s) are at ApplyFailed. See convoy status -A.
  - name: a guard that holds, and one that did
    interval: 1m
    input_series:
      - {series: 'convoy_releases{reason="MassPrune"}', values: 1x30}
      - {series: 'convoy_releases{reason="EmptyRender"}', values: 1x10 0x20}
    alert_rule_test:
      - alertname: ConvoyGuardHolds
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, reason: MassPrune}
            exp_annotations:
              summary: The guard MassPrune holds 1 Release(s) until a person decides.
  - name: a degraded Release beside a paused one
    interval: 1m
    input_series:
      - {series: 'convoy_release_not_ready_seconds{release_namespace="shop", release="web", reason="Degraded"}', values: 1200+60x30}
      - {series: 'convoy_release_not_ready_seconds{release_namespace="shop", release="db", reason="Paused"}', values: 9000+60x30}
    alert_rule_test:
      - alertname: ConvoyReleaseUnhealthy
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, release_namespace: shop, release: web}
            exp_annotations:
              summary: Not ready for 30 minutes. See convoy why web -n shop.
  - name: Clusters that are down
    interval: 1m
    input_series:
      - {series: 'convoy_clusters{reachable="false"}', values: 2x30}
      - {series: 'convoy_clusters{reachable="true"}', values: 7x30}
    alert_rule_test:
      - alertname: ConvoyClustersUnreachable
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 2 Cluster(s) cannot be reached.
  - name: a lasting queue beside a burst
    interval: 1m
    input_series:
      - {series: 'convoy_queue_depth{kind="Release"}', values: 500x30}
      - {series: 'convoy_queue_depth{kind="Cluster"}', values: 0x15 500x15}
    alert_rule_test:
      - alertname: ConvoyFallsBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Release}
            exp_annotations:
              summary: Release objects queue for a worker. Add shards or processor time.
  - name: a failed cycle
    interval: 1m
    input_series:
      - {series: 'cyclops_cycle_node_requests_by_phase{phase="Failed", nodegroup="web"}', values: 1x30}
      - {series: 'cyclops_cycle_node_requests_by_phase{phase="Successful", nodegroup="db"}', values: 1x30}
    alert_rule_test:
      - alertname: ConvoyNodeCycleFailed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, nodegroup: web}
            exp_annotations:
              summary: A node cycle of web has failed. See convoy nodes status.
  - name: an old slot, a new one and none
    interval: 1m
    input_series:
      - {series: 'convoy_fleetlock_oldest_holder_timestamp_seconds{group="old"}', values: 60x200}
      - {series: 'convoy_fleetlock_oldest_holder_timestamp_seconds{group="new"}', values: 9000x200}
      - {series: 'convoy_fleetlock_oldest_holder_timestamp_seconds{group="free"}', values: 0x200}
    alert_rule_test:
      - alertname: ConvoyRebootSlotStuck
        eval_time: 3h
        exp_alerts:
          - exp_labels: {severity: warning, group: old}
            exp_annotations:
              summary: A reboot slot of old has been held for two hours.
  - name: a refused stream
    interval: 1m
    input_series:
      - {series: 'convoy_graph_stream_refused{stream="stable"}', values: 1x30}
      - {series: 'convoy_graph_stream_refused{stream="next"}', values: 0x30}
    alert_rule_test:
      - alertname: ConvoyGraphRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, stream: stable}
            exp_annotations:
              summary: The newest files of stream stable are refused, and older ones are served.
  - name: a graph server that is cut off from Git, and refuses no stream
    interval: 1m
    input_series:
      - {series: 'convoy_graph_load_failing{source="git"}', values: 1x30}
      - {series: 'convoy_graph_load_failing{source="data"}', values: 0x30}
    alert_rule_test:
      - alertname: ConvoyGraphCannotLoad
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, source: git}
            exp_annotations:
              summary: The graph server cannot load from git, so a pause may not reach clients.
  - name: a timeout that fits in no window, and a cluster wave past its limit
    interval: 1m
    input_series:
      - {series: 'convoy_releases{reason="WindowTooShort"}', values: 1x30}
      - {series: 'convoy_releases{reason="ClusterWaveFailed"}', values: 2x30}
    alert_rule_test:
      - alertname: ConvoyReleasesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, reason: WindowTooShort}
            exp_annotations:
              summary: 1 Release(s) are at WindowTooShort. See convoy status -A.
          - exp_labels: {severity: warning, reason: ClusterWaveFailed}
            exp_annotations:
              summary: 2 Release(s) are at ClusterWaveFailed. See convoy status -A.
