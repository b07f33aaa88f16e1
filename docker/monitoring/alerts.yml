groups:
  - name: protection
    rules:
      - alert: PortalDown
        expr: up{job="protection"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The portal or its database does not answer, or the metrics token is wrong."}
      - alert: SchedulerDown
        expr: protection_scheduler_up == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No scheduler is running."}
      - alert: QueueWithoutWorker
        expr: sum by (queue) (protection_queue_depth) > 0 and on (queue) protection_workers == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Work waits on {{ $labels.queue }}, and no worker takes from it."}
      - alert: SearchStalled
        expr: protection_trouble{kind="search_stalled"} == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The search has stalled. The operations page shows where."}
      - alert: CrawlHalted
        expr: protection_gear{gear="halt"} == 1
        labels: {severity: critical}
        annotations: {summary: "The crawl is halted until the disk has room."}
      - alert: BackupFailed
        expr: protection_trouble{kind="backup_failed"} == 1
        labels: {severity: critical}
        annotations: {summary: "The nightly backup failed."}
      - alert: AuditBroken
        expr: protection_trouble{kind="audit_broken"} == 1
        labels: {severity: critical}
        annotations: {summary: "The audit log is not whole."}
      - alert: ClockJumped
        expr: protection_trouble{kind="clock_jumped"} == 1
        labels: {severity: critical}
        annotations: {summary: "The date has jumped, so retention waits."}
      - alert: CasesOrphaned
        expr: protection_trouble{kind="cases_orphaned"} == 1
        labels: {severity: critical}
        annotations: {summary: "There are cases that nobody can open."}
      - alert: DiskLow
        expr: protection_trouble{kind="disk_low"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A disk is nearly full."}
      - alert: MemoryShort
        expr: protection_gear{gear="spare"} == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "An analysis machine is short of memory, which slows the search."}
      - alert: PhotoChecksWaiting
        expr: protection_queue_age_seconds{queue="interactive"} > 120
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Photo checks are waiting while staff wait for them."}
      - alert: AnalysisBehind
        expr: avg_over_time(protection_gear{gear="catch_up"}[2h]) > 0.8
        labels: {severity: warning}
        annotations: {summary: "Analysis has held the crawl back for two hours. Add a machine."}
      - alert: ModelsDoNotLoad
        expr: protection_analysers{device="unusable"} > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The face models do not load on {{ $labels.worker }}."}
      - alert: GpuNotUsed
        expr: protection_gpu_memory_total_bytes and on (worker) protection_analysers{device="cpu"}
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.worker }} has a GPU, but analyses on its processor."}
      - alert: ManyErrors
        expr: >-
          sum by (stage) (rate(protection_errors_total[15m])) > 0.1
          unless sum by (stage) (rate(protection_errors_total[15m]))
          < sum by (stage) (rate(protection_items_total[15m]))
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "More fails than succeeds at {{ $labels.stage }}."}
      - alert: DeadLetters
        expr: protection_dead_letters > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Jobs kept failing. See Failed jobs in the portal's settings."}
      - alert: WebhookFailing
        expr: min_over_time(protection_webhook_events_waiting[1h]) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "A webhook has not been accepting its events."}
      - alert: ScoresDrifted
        expr: >-
          abs(
            rate(protection_face_score_sum[1d]) / rate(protection_face_score_count[1d])
            - rate(protection_face_score_sum[7d] offset 1d) / rate(protection_face_score_count[7d] offset 1d)
          ) > 0.05
          and increase(protection_face_score_count[1d]) > 1000
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The mean score has moved. Unless many clients came or left, check the calibration."}
