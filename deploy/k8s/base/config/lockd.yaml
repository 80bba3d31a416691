# docs/configuration.md has every key.
listen: 0.0.0.0:7070
api_keys_file: /etc/lockstock/keys/lockd
shutdown_delay: 5s # until every node has stopped sending requests here
