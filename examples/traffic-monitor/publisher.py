"""Publishes made-up network traffic: python3 publisher.py http://127.0.0.1:8080/cep"""

import random
import sys
import urllib.request
from typing import NamedTuple
from xml.sax.saxutils import escape


class Flow(NamedTuple):
    source: str
    site: str
    port: int
    bytes: int


def traffic() -> list[Flow]:
    """Ten hosts that browse, and three that do something worth an alert."""
    chance = random.Random(1)
    sites = ["news.example", "mail.example", "wiki.example"]
    flows = [Flow(f"10.0.0.{chance.randint(1, 10)}", chance.choice(sites), 443, chance.randint(500, 90_000)) for _ in range(500)]
    flows += [Flow("10.0.0.21", "backup.example", 22, 40_000_000)] * 3
    flows += [Flow("10.0.0.22", "casino.example", 443, 12_000)]
    flows += [Flow("10.0.0.23", "files.example", port, 60) for port in range(1, 31)]
    chance.shuffle(flows)
    return flows


def event(flow: Flow) -> str:
    fields = (f"<field><name>{name}</name><value>{escape(str(value))}</value></field>" for name, value in flow._asdict().items())
    return f"<event><type>Flow</type>{''.join(fields)}</event>"


def publish(url: str, flows: list[Flow]) -> None:
    message = f"""<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body>
      <Publish xmlns="urn:cepbench:v1">{"".join(map(event, flows))}</Publish>
    </Body></Envelope>"""
    urllib.request.urlopen(urllib.request.Request(url, message.encode(), {"Content-Type": "text/xml"})).close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    everything = traffic()
    for start in range(0, len(everything), 100):
        publish(sys.argv[1], everything[start : start + 100])
    print(f"published {len(everything)} flows")
