# cepbench check python-example --engines examples/python-engine/engines.yaml
python-example:
  exec: python3 engine.py
