version: "2"
run:
  timeout: 20m
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - unconvert
  exclusions:
    presets:
      - std-error-handling
  settings:
    # The levels of docs/development.md. A package imports from its own group and from lower
    # levels, never upwards or sideways. Each rule lists the packages of this module that
    # a group may import; a $ leaves out the sub-packages. Tests may import anything.
    depguard:
      rules:
        level-0:
          files: ["${base-path}/cepws/*.go", "${base-path}/wsdl/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        level-1-base:
          <<: &own {list-mode: lax, deny: [{pkg: cepbench/, desc: it is not of a lower level}]}
          files: ["${base-path}/internal/base/**", "!$test"]
          allow: [cepbench/cepws$, cepbench/wsdl, cepbench/internal/base]
        level-2-wire:
          <<: *own
          files: ["${base-path}/internal/wire/**", "!$test"]
          allow: [cepbench/cepws$, cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire]
        level-2-lang:
          <<: *own
          files: ["${base-path}/internal/lang/**", "!$test"]
          allow: [cepbench/cepws$, cepbench/wsdl, cepbench/internal/base, cepbench/internal/lang]
        level-3-resultws:
          <<: *own
          files: ["${base-path}/resultws/**", "!$test"]
          allow: [cepbench/cepws$, cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang,
            cepbench/resultws]
        level-3-evaluator:
          <<: *own
          files: ["${base-path}/evaluator/**", "!$test"]
          allow: [cepbench/cepws$, cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang,
            cepbench/evaluator]
        level-3-vm:
          <<: *own
          files: ["${base-path}/vm/**", "!$test"]
          allow: [cepbench/cepws$, cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang,
            cepbench/vm]
        level-4-cepws:
          <<: *own
          files: ["${base-path}/cepws/*/**", "!$test"]
          allow: [cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang, cepbench/resultws,
            cepbench/evaluator, cepbench/vm, cepbench/cepws]
        level-5-engines:
          <<: *own
          files: ["${base-path}/engines/**", "!$test"]
          allow: [cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang, cepbench/resultws,
            cepbench/evaluator, cepbench/vm, cepbench/cepws, cepbench/engines]
        level-5-emitter:
          <<: *own
          files: ["${base-path}/emitter/**", "!$test"]
          allow: [cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang, cepbench/resultws,
            cepbench/evaluator, cepbench/vm, cepbench/cepws, cepbench/emitter]
        level-6-driverws:
          <<: *own
          files: ["${base-path}/driverws/**", "!$test"]
          allow: [cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang, cepbench/resultws,
            cepbench/evaluator, cepbench/vm, cepbench/cepws, cepbench/engines, cepbench/emitter, cepbench/driverws]
        level-6-verify:
          <<: *own
          files: ["${base-path}/internal/verify/**", "!$test"]
          allow: [cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang, cepbench/resultws,
            cepbench/evaluator, cepbench/vm, cepbench/cepws, cepbench/engines, cepbench/emitter, cepbench/internal/verify]
        level-6-service:
          <<: *own
          files: ["${base-path}/internal/service/**", "!$test"]
          allow: [cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang, cepbench/resultws,
            cepbench/evaluator, cepbench/vm, cepbench/cepws, cepbench/engines, cepbench/emitter, cepbench/internal/service]
        level-7-measure:
          <<: *own
          files: ["${base-path}/internal/measure/**", "!$test"]
          allow: [cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang, cepbench/resultws,
            cepbench/evaluator, cepbench/vm, cepbench/cepws, cepbench/engines, cepbench/emitter, cepbench/driverws,
            cepbench/internal/verify, cepbench/internal/service, cepbench/internal/measure]
        level-8-cli:
          <<: *own
          files: ["${base-path}/internal/cli/**", "!$test"]
          allow: [cepbench/wsdl, cepbench/internal/base, cepbench/internal/wire, cepbench/internal/lang, cepbench/resultws,
            cepbench/evaluator, cepbench/vm, cepbench/cepws, cepbench/engines, cepbench/emitter, cepbench/driverws,
            cepbench/internal/verify, cepbench/internal/service, cepbench/internal/measure, cepbench/internal/cli]
