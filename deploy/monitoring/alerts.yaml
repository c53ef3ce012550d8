# A Release that waits for a window, a pause, a stage or a person raises nothing.
groups:
  - name: convoy
    rules:
      - alert: ConvoyHasNoLeader
        expr: max(convoy_leader) == 0 or absent(convoy_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No convoy controller leads, so changes wait and drift stays.
      - alert: ConvoyCannotWatch
        expr: max by (kind) (convoy_watch_failing) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: convoy cannot list {{ $labels.kind }} objects. Check its CRDs and rights.
      - alert: ConvoyReleasesFailing
        expr: >-
          sum by (reason) (convoy_releases{reason=~"ApplyFailed|PruneFailed|HookFailed|WaveFailed|ClusterWaveFailed|DependencyCycle|RenderFailed|SourceFailed|ClusterError|Invalid|InvalidSchedule|WindowTooShort|NotAllowed|SyncTimedOut|RolledBack|RolloutHalted"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Release(s) are at {{ $labels.reason }}. See convoy status -A."
      - alert: ConvoyGuardHolds
        expr: sum by (reason) (convoy_releases{reason=~"EmptyRender|MassPrune|PruneProtected|OwnedElsewhere"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The guard {{ $labels.reason }} holds {{ $value }} Release(s) until a person decides.
      - alert: ConvoyReleaseUnhealthy
        expr: >-
          max by (release_namespace, release) (convoy_release_not_ready_seconds{reason=~"Degraded|Unhealthy|HealthDeadlineExceeded|WaitingForWaveHealth"}) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Not ready for 30 minutes. See convoy why {{ $labels.release }} -n {{ $labels.release_namespace }}.
      - alert: ConvoyClustersUnreachable
        expr: sum(convoy_clusters{reachable="false"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Cluster(s) cannot be reached."
      - alert: ConvoyFallsBehind
        expr: max by (kind) (convoy_queue_depth) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} objects queue for a worker. Add shards or processor time."
      - alert: ConvoyNodeCycleFailed
        expr: max by (nodegroup) (cyclops_cycle_node_requests_by_phase{phase="Failed"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A node cycle of {{ $labels.nodegroup }} has failed. See convoy nodes status.
      - alert: ConvoyRebootSlotStuck
        expr: time() - (min by (group) (convoy_fleetlock_oldest_holder_timestamp_seconds) > 0) > 7200
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A reboot slot of {{ $labels.group }} has been held for two hours.
      - alert: ConvoyGraphRefused
        expr: max by (stream) (convoy_graph_stream_refused) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The newest files of stream {{ $labels.stream }} are refused, and older ones are served.
      - alert: ConvoyGraphCannotLoad
        expr: max by (source) (convoy_graph_load_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The graph server cannot load from {{ $labels.source }}, so a pause may not reach clients.
