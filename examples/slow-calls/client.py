"""Orders four things with zeep. Usage: client.py WSDL_URL"""

import sys

from zeep import Client, Transport
from zeep.exceptions import Fault

client = Client(sys.argv[1], transport=Transport(operation_timeout=3))  # type: ignore[no-untyped-call]
for customer, item in [("c1", "pen"), ("c2", "moon"), ("c3", "piano"), ("c4", "unicorn")]:
    try:
        print(f"{item}: costs {client.service.Order(customer, item)}")
    except Fault as fault:
        print(f"{item}: {fault.message}")
    except OSError:
        print(f"{item}: no answer")
