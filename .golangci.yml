version: "2"
run:
  timeout: 20m
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - unconvert
  exclusions:
    presets:
      - std-error-handling
