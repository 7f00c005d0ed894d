# cepbench check go-example --engines examples/go-engine/engines.yaml
go-example:
  command: go run .
