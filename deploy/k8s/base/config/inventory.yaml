# docs/configuration.md has every key.
listen: 0.0.0.0:8080
api_keys_file: /etc/lockstock/keys/inventory
shutdown_delay: 5s # until every node has stopped sending requests here
db:
  driver: mysql
