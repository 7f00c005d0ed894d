"""Given the address of cep.wsdl and a rule: publish one exchange, and print what comes back."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import zeep
from lxml import etree


def main(wsdl: str, rule: str) -> None:
    cep = zeep.Client(wsdl).service
    results = zeep.Client(wsdl.replace("/cep?", "/results?")).service
    subscriber = zeep.Client(wsdl.replace("/cep?", "/subscriber?"))
    notify = subscriber.get_element("{urn:cepbench:v1}Notify")

    class Callback(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            envelope = etree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
            message = notify.parse(envelope[0][0], subscriber.wsdl.types)
            for number, result in enumerate(message.result, message.first):
                fields = (f"{f.name}={f.value}" for f in result.field)
                print("result", number, result.rule, result.key, result.events, *fields)
            self.send_response(204)
            self.end_headers()

    server = HTTPServer(("127.0.0.1", 0), Callback)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    cep.Deploy(name="exchange", language=cep.GetInfo().language[0], text=rule)
    subscription = results.Subscribe(callback=f"http://127.0.0.1:{server.server_port}/").subscription
    events = [
        {"type": f"e{n + 1}", "id": "a<&7", "time": 1000, "field": [{"name": "created_us", "value": str(n)}]}
        for n in range(4)
    ]
    accepted = cep.Publish(event=events, completeThrough=1000).accepted
    complete = cep.Flush(subscription=subscription, timeoutMs=120_000).complete
    print(f"accepted {accepted}, complete {str(complete).lower()}")
    try:
        cep.Undeploy(name="unknown")
    except zeep.exceptions.Fault as fault:
        print("fault", str(fault.code).split(":")[-1])

    # zeep raises on an answer that departs from the WSDL.
    cep.GetStats(collect=True)
    cep.Undeploy(name="exchange")
    results.Unsubscribe(subscription=subscription)
    cep.Reset()


if __name__ == "__main__":
    main(*sys.argv[1:])
