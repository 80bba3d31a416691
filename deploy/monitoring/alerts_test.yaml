# promtool test rules alerts_test.yaml
# In each test the namespace "well" stays just short of the alert.
rule_files: [alerts.yaml]

tests:
  - name: the last replica is missed, and no other
    interval: 1m
    input_series:
      - { series: 'inventory_store_up{namespace="ill"}', values: 1x4 stale }
      - { series: 'inventory_store_up{namespace="well",instance="a"}', values: 1x4 stale }
      - { series: 'inventory_store_up{namespace="well",instance="b"}', values: 1x10 }
      - { series: 'lockd_waiters{namespace="ill"}', values: 0x4 stale }
      - { series: 'lockd_waiters{namespace="well"}', values: 0x10 }
    alert_rule_test:
      - { alertname: InventoryDown, eval_time: 6m }
      - alertname: InventoryDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ill }
            exp_annotations:
              summary: No inventory replica is serving.
              description: All are down, waiting for the database, or not being scraped.
      - { alertname: LockdDown, eval_time: 6m }
      - alertname: LockdDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ill }
            exp_annotations:
              summary: No lockd replica is serving.
              description: All are down, or not being scraped.

  - name: an inventory that was never scraped is missed, and a lockd is not
    interval: 1m
    input_series: []
    alert_rule_test:
      - alertname: InventoryDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No inventory replica is serving.
              description: All are down, waiting for the database, or not being scraped.
      - { alertname: LockdDown, eval_time: 10m }

  - name: a store that is down is told from a replica that is cut off
    interval: 1m
    input_series:
      - { series: 'inventory_store_up{namespace="ill",store="database",instance="a"}', values: 1 0x10 }
      - { series: 'inventory_store_up{namespace="ill",store="database",instance="b"}', values: 1 0x10 }
      - { series: 'inventory_store_up{namespace="ill",store="lock store",instance="a"}', values: 1 0x10 }
      - { series: 'inventory_store_up{namespace="ill",store="lock store",instance="b"}', values: 1 1x10 }
      - { series: 'inventory_store_up{namespace="well",store="database",instance="c"}', values: 1 0 1x10 }
    alert_rule_test:
      - { alertname: InventoryStoreDown, eval_time: 1m }
      - alertname: InventoryStoreDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ill, store: database }
            exp_annotations:
              summary: No inventory replica can reach the database.
              description: The log line "a store is down" has the cause.
      - { alertname: InventoryReplicaCutOff, eval_time: 2m }
      - alertname: InventoryReplicaCutOff
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ill, store: lock store, instance: a }
            exp_annotations:
              summary: a cannot reach the lock store.
              description: Other replicas can, so check this one's network and credentials.

  - name: failures and overload count, and refusals do not
    interval: 1m
    input_series:
      - { series: 'inventory_requests_total{namespace="ill",code="ok"}', values: 0+910x20 }
      - { series: 'inventory_requests_total{namespace="ill",code="unavailable"}', values: 0+10x20 }
      - { series: 'inventory_requests_total{namespace="ill",code="outcome_unknown"}', values: 0+10x20 }
      - { series: 'inventory_requests_total{namespace="ill",code="internal"}', values: 0+10x20 }
      - { series: 'inventory_requests_total{namespace="ill",code="busy"}', values: 0+60x20 }
      - { series: 'inventory_requests_total{namespace="well",code="sold_out"}', values: 0+951x20 }
      - { series: 'inventory_requests_total{namespace="well",code="unavailable"}', values: 0+9x20 }
      - { series: 'inventory_requests_total{namespace="well",code="busy"}', values: 0+40x20 }
    alert_rule_test:
      - { alertname: InventoryFailing, eval_time: 10m }
      - alertname: InventoryFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ill }
            exp_annotations:
              summary: The inventory fails 3% of requests.
              description: The log's errors have the cause.
      - { alertname: InventoryBusy, eval_time: 10m }
      - alertname: InventoryBusy
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ill }
            exp_annotations:
              summary: The inventory answers busy to 6% of requests.
              description: It is overloaded, or someone keeps a lock, which lockd ls shows.

  - name: a short outage that has ended wakes nobody
    interval: 1m
    input_series:
      - { series: 'inventory_requests_total{namespace="well",code="ok"}', values: 0+1000x20 }
      - { series: 'inventory_requests_total{namespace="well",code="unavailable"}', values: 0x2 500x20 }
      - { series: 'lockd_requests_total{namespace="well",code="ok"}', values: 0+1000x20 }
      - { series: 'lockd_requests_total{namespace="well",code="unavailable"}', values: 0x2 500x20 }
    alert_rule_test:
      - { alertname: InventoryFailing, eval_time: 7m }
      - { alertname: LockdFailing, eval_time: 7m }

  - name: slow orders count, and a slow audit does not
    interval: 1m
    input_series:
      - { series: 'inventory_request_duration_seconds_bucket{namespace="ill",route="POST /v1/orders",le="0.512"}', values: 0+98x20 }
      - { series: 'inventory_request_duration_seconds_bucket{namespace="ill",route="POST /v1/orders",le="2.048"}', values: 0+100x20 }
      - { series: 'inventory_request_duration_seconds_bucket{namespace="ill",route="POST /v1/orders",le="+Inf"}', values: 0+100x20 }
      - { series: 'inventory_request_duration_seconds_bucket{namespace="well",route="POST /v1/orders",le="0.512"}', values: 0+100x20 }
      - { series: 'inventory_request_duration_seconds_bucket{namespace="well",route="POST /v1/orders",le="2.048"}', values: 0+100x20 }
      - { series: 'inventory_request_duration_seconds_bucket{namespace="well",route="POST /v1/orders",le="+Inf"}', values: 0+100x20 }
      - { series: 'inventory_request_duration_seconds_bucket{namespace="well",route="GET /v1/audit",le="0.512"}', values: 0+0x20 }
      - { series: 'inventory_request_duration_seconds_bucket{namespace="well",route="GET /v1/audit",le="2.048"}', values: 0+100x20 }
      - { series: 'inventory_request_duration_seconds_bucket{namespace="well",route="GET /v1/audit",le="+Inf"}', values: 0+100x20 }
    alert_rule_test:
      - { alertname: InventorySlow, eval_time: 10m }
      - alertname: InventorySlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ill }
            exp_annotations:
              summary: One order in a hundred takes more than a second.
              description: A long lock hold time points to the database, and a long wait alone to the lock store.

  - name: one pause is not a run of lost leases
    interval: 1m
    input_series:
      - { series: 'inventory_leases_lost_total{namespace="ill"}', values: 0x4 3x15 }
      - { series: 'inventory_fences_refused_total{namespace="ill"}', values: 0x4 3x15 }
      - { series: 'inventory_leases_lost_total{namespace="well"}', values: 0x4 2x15 }
      - { series: 'inventory_fences_refused_total{namespace="well"}', values: 0x4 2x15 }
    alert_rule_test:
      - alertname: InventoryLosingLeases
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ill }
            exp_annotations:
              summary: Batches keep outliving their locks.
              description: Stock is safe. Look for replicas that pause, and for a lock store that is slow.

  - name: selling without locks is reported while it lasts
    interval: 1m
    input_series:
      - { series: 'inventory_optimistic_batches_total{namespace="ill"}', values: 0+1x3 3x10 }
      - { series: 'inventory_optimistic_batches_total{namespace="well"}', values: 7x14 }
    alert_rule_test:
      - alertname: InventorySellingWithoutLocks
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ill }
            exp_annotations:
              summary: The inventory is selling without the lock store.
              description: Stock is safe, but a lock that is held from outside no longer pauses sales.
      - { alertname: InventorySellingWithoutLocks, eval_time: 10m }

  - name: a hold that stays due is reported
    interval: 1m
    input_series:
      - { series: 'inventory_expiry_lag_seconds{namespace="ill"}', values: 0+60x10 }
      - { series: 'inventory_expiry_lag_seconds{namespace="well"}', values: 29x10 }
    alert_rule_test:
      - { alertname: InventoryHoldsNotExpiring, eval_time: 5m }
      - alertname: InventoryHoldsNotExpiring
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ill }
            exp_annotations:
              summary: An expired hold has kept its units for 6m 0s.
              description: Someone may be keeping its product's lock, which lockd ls shows.

  - name: lockd's failures count, and contention does not
    interval: 1m
    input_series:
      - { series: 'lockd_requests_total{namespace="ill",code="ok"}', values: 0+970x20 }
      - { series: 'lockd_requests_total{namespace="ill",code="busy"}', values: 0+10x20 }
      - { series: 'lockd_requests_total{namespace="ill",code="unavailable"}', values: 0+10x20 }
      - { series: 'lockd_requests_total{namespace="ill",code="internal"}', values: 0+10x20 }
      - { series: 'lockd_requests_total{namespace="well",code="lock_held"}', values: 0+991x20 }
      - { series: 'lockd_requests_total{namespace="well",code="unavailable"}', values: 0+9x20 }
    alert_rule_test:
      - { alertname: LockdFailing, eval_time: 10m }
      - alertname: LockdFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ill }
            exp_annotations:
              summary: lockd fails 3% of requests.
              description: The lock store is down, or more are waiting than --max-waiters allows.

  - name: lockd's store is down only if it is for every replica
    interval: 1m
    input_series:
      - { series: 'lockd_store_up{namespace="ill"}', values: 1 0x5 }
      - { series: 'lockd_store_up{namespace="well",instance="a"}', values: 1 0x5 }
      - { series: 'lockd_store_up{namespace="well",instance="b"}', values: 1x6 }
    alert_rule_test:
      - { alertname: LockdStoreDown, eval_time: 1m }
      - alertname: LockdStoreDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ill }
            exp_annotations:
              summary: No lockd replica can reach the lock store.
              description: The log line "a store is down" has the cause.

  - name: leases that are lost all at once count
    interval: 1m
    input_series:
      - { series: 'lockd_leases_lost_total{namespace="ill"}', values: 0x9 200x5 }
      - { series: 'lockd_leases_lost_total{namespace="well"}', values: 0x9 4x5 }
    alert_rule_test:
      - alertname: LockdLosingLeases
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ill }
            exp_annotations:
              summary: Holders keep finding that their leases have ended.
              description: They renew too late for their TTL, or the lock store has lost data.

  - name: a file that stays bad counts, and one that is soon mended does not
    interval: 1m
    input_series:
      - { series: 'inventory_reloads_failing{instance="ill"}', values: 0 1x6 }
      - { series: 'inventory_reloads_failing{instance="well"}', values: 0 1 0x3 1 1 }
      - { series: 'lockd_reloads_failing{instance="ill"}', values: 0 1x6 }
      - { series: 'lockd_reloads_failing{instance="well"}', values: 0 1 0x3 1 1 }
    alert_rule_test:
      - alertname: InventoryReloadFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: ill cannot load its new API keys or certificates.
              description: It goes on with the old ones. The log line "a reload failed" has the cause.
      - alertname: LockdReloadFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, instance: ill }
            exp_annotations:
              summary: ill cannot load its new API keys or certificates.
              description: It goes on with the old ones. The log line "a reload failed" has the cause.

  - name: a webhook that stays behind counts once for all replicas, and one that catches up does not
    interval: 1m
    input_series:
      - { series: 'inventory_webhook_lag_seconds{webhook="ill",instance="a"}', values: 0+60x11 }
      - { series: 'inventory_webhook_lag_seconds{webhook="ill",instance="b"}', values: 0+60x11 }
      - { series: 'inventory_webhook_lag_seconds{webhook="well",instance="a"}', values: 0+60x10 0 }
    alert_rule_test:
      - { alertname: InventoryWebhookLagging, eval_time: 10m }
      - alertname: InventoryWebhookLagging
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, webhook: ill }
            exp_annotations:
              summary: The webhook ill is 11m 0s behind.
              description: GET /v1/webhooks has its last error.

  - name: a new gap counts, and an old one that a new replica reports does not
    interval: 1m
    input_series:
      - { series: 'inventory_webhook_gaps_total{webhook="ill"}', values: 0 0 1x70 }
      - { series: 'inventory_webhook_gaps_total{webhook="well"}', values: _ _ 3x70 }
    alert_rule_test:
      - alertname: InventoryWebhookMissedEvents
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, webhook: ill }
            exp_annotations:
              summary: Events were pruned before the webhook ill had accepted them.
              description: Its receiver must read the present state again. GET /v1/webhooks has the number of events.
      - { alertname: InventoryWebhookMissedEvents, eval_time: 70m }
