# Three inventory replicas behind nginx, and a lockd, on MySQL and three Redis nodes.
# The secrets come from .env, and have no defaults: see docs/packages.md.
name: lockstock

x-lockstock: &lockstock
  build: ../..
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s # outlasts the requests in flight

x-inventory: &inventory
  <<: *lockstock
  command: [inventory, serve]
  environment:
    INVENTORY_LISTEN: :8080
    INVENTORY_API_KEYS: admin ${ADMIN_KEY:?see docs/packages.md} admin, shop ${SHOP_KEY:?see docs/packages.md} checkout
    INVENTORY_DB_DRIVER: mysql
    INVENTORY_DB_DSN: lockstock:${MYSQL_PASSWORD:?see docs/packages.md}@tcp(mysql:3306)/lockstock
    INVENTORY_LOCK_BACKEND: redis
    INVENTORY_LOCK_ENDPOINTS: &nodes redis-1:6379,redis-2:6379,redis-3:6379
    INVENTORY_LOCK_PASSWORD: &redis-password ${REDIS_PASSWORD:?see docs/packages.md}
  depends_on: [mysql, redis-1, redis-2, redis-3] # it waits until they answer

x-redis: &redis
  image: redis:7.4
  restart: unless-stopped
  # Locks exclude only while a node forgets nothing, so nobody may flush it either.
  command: [
    redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction,
    --user, default, "on", ">${REDIS_PASSWORD:?see docs/packages.md}", allkeys, allchannels, +@all, -@dangerous, +info, +config|get,
  ]

services:
  nginx:
    image: nginx:1.28
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    depends_on:
      # It looks up their addresses only when it starts.
      inventory-1: &restart-with { condition: service_started, restart: true }
      inventory-2: *restart-with
      inventory-3: *restart-with

  inventory-1: *inventory
  inventory-2: *inventory
  inventory-3: *inventory

  lockd:
    <<: *lockstock
    command: [lockd, serve]
    environment:
      LOCKD_LISTEN: :7070
      LOCKD_API_KEYS: admin ${ADMIN_KEY:?see docs/packages.md} admin
      LOCKD_LOCK_BACKEND: redis
      LOCKD_LOCK_ENDPOINTS: *nodes
      LOCKD_LOCK_PASSWORD: *redis-password
    ports: ["127.0.0.1:7070:7070"]
    depends_on: [redis-1, redis-2, redis-3]

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    environment:
      MYSQL_DATABASE: lockstock
      MYSQL_USER: lockstock
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?see docs/packages.md}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?see docs/packages.md}
    volumes: ["mysql:/var/lib/mysql"]

  redis-1: { <<: *redis, volumes: ["redis-1:/data"] }
  redis-2: { <<: *redis, volumes: ["redis-2:/data"] }
  redis-3: { <<: *redis, volumes: ["redis-3:/data"] }

volumes:
  mysql:
  redis-1:
  redis-2:
  redis-3:
