# Prometheus rules for Lockstock. None depends on a job's name. Where targets have
# a namespace label, each namespace is judged on its own.
groups:
  - name: lockstock-inventory
    rules:
      - alert: InventoryDown
        # A replica exports inventory_store_up only once it has reached its database.
        expr: |
          (count by (namespace) (last_over_time(inventory_store_up[1d])) unless count by (namespace) (inventory_store_up))
          or absent_over_time(inventory_store_up[1d])
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No inventory replica is serving.
          description: All are down, waiting for the database, or not being scraped.

      - alert: InventoryStoreDown
        expr: max by (namespace, store) (inventory_store_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No inventory replica can reach the {{ $labels.store }}.
          description: The log line "a store is down" has the cause.

      - alert: InventoryReplicaCutOff
        expr: inventory_store_up == 0 and on (namespace, store) inventory_store_up == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the {{ $labels.store }}."
          description: Other replicas can, so check this one's network and credentials.

      - alert: InventoryFailing
        expr: |
          sum by (namespace) (rate(inventory_requests_total{code=~"unavailable|outcome_unknown|internal"}[5m]))
          / sum by (namespace) (rate(inventory_requests_total[5m])) > 0.01
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The inventory fails {{ $value | humanizePercentage }} of requests.
          description: The log's errors have the cause.

      - alert: InventoryBusy
        expr: |
          sum by (namespace) (rate(inventory_requests_total{code="busy"}[5m]))
          / sum by (namespace) (rate(inventory_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The inventory answers busy to {{ $value | humanizePercentage }} of requests.
          description: It is overloaded, or someone keeps a lock, which lockd ls shows.

      - alert: InventorySlow
        expr: histogram_quantile(0.99, sum by (namespace, le) (rate(inventory_request_duration_seconds_bucket{route="POST /v1/orders"}[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One order in a hundred takes more than a second.
          description: A long lock hold time points to the database, and a long wait alone to the lock store.

      - alert: InventoryLosingLeases
        expr: sum by (namespace) (increase(inventory_leases_lost_total[15m]) + increase(inventory_fences_refused_total[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: Batches keep outliving their locks.
          description: Stock is safe. Look for replicas that pause, and for a lock store that is slow.

      - alert: InventorySellingWithoutLocks
        expr: sum by (namespace) (rate(inventory_optimistic_batches_total[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The inventory is selling without the lock store.
          description: Stock is safe, but a lock that is held from outside no longer pauses sales.

      - alert: InventoryHoldsNotExpiring
        expr: max by (namespace) (inventory_expiry_lag_seconds) > 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: An expired hold has kept its units for {{ $value | humanizeDuration }}.
          description: Someone may be keeping its product's lock, which lockd ls shows.

      - alert: InventoryWebhookLagging
        expr: max by (namespace, webhook) (inventory_webhook_lag_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The webhook {{ $labels.webhook }} is {{ $value | humanizeDuration }} behind.
          description: GET /v1/webhooks has its last error.

      - alert: InventoryWebhookMissedEvents
        expr: max by (namespace, webhook) (increase(inventory_webhook_gaps_total[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: Events were pruned before the webhook {{ $labels.webhook }} had accepted them.
          description: Its receiver must read the present state again. GET /v1/webhooks has the number of events.

      - alert: InventoryReloadFailing
        expr: inventory_reloads_failing > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot load its new API keys or certificates."
          description: It goes on with the old ones. The log line "a reload failed" has the cause.

  - name: lockstock-lockd
    rules:
      - alert: LockdDown
        # Silent where no lockd has run.
        expr: count by (namespace) (last_over_time(lockd_waiters[1d])) unless count by (namespace) (lockd_waiters)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No lockd replica is serving.
          description: All are down, or not being scraped.

      - alert: LockdStoreDown
        expr: max by (namespace) (lockd_store_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No lockd replica can reach the lock store.
          description: The log line "a store is down" has the cause.

      - alert: LockdFailing
        expr: |
          sum by (namespace) (rate(lockd_requests_total{code=~"busy|unavailable|internal"}[5m]))
          / sum by (namespace) (rate(lockd_requests_total[5m])) > 0.01
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: lockd fails {{ $value | humanizePercentage }} of requests.
          description: The lock store is down, or more are waiting than --max-waiters allows.

      - alert: LockdLosingLeases
        expr: sum by (namespace) (increase(lockd_leases_lost_total[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: Holders keep finding that their leases have ended.
          description: They renew too late for their TTL, or the lock store has lost data.

      - alert: LockdReloadFailing
        expr: lockd_reloads_failing > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot load its new API keys or certificates."
          description: It goes on with the old ones. The log line "a reload failed" has the cause.
