apiVersion: v2
name: lockstock
description: lockd and the inventory, together or alone, on your own MySQL, Redis or etcd
type: application
version: 0.1.0
