"""A SOAP service that knows nothing of cepbench. Usage: service.py [PORT]

A pen comes at once, a piano slowly, and a unicorn never. Anything else is a fault.
"""

import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from xml.etree import ElementTree

SOAP_12 = "http://www.w3.org/2003/05/soap-envelope"
STOCK = {"pen": (2, 0.0), "piano": (4000, 0.8), "unicorn": (0, 3600.0)}  # price, and seconds to find it
FAULT_11 = "<s:Fault><faultcode>s:Client</faultcode><faultstring>no such item</faultstring></s:Fault>"
FAULT_12 = (
    "<s:Fault><s:Code><s:Value>s:Sender</s:Value></s:Code>"
    '<s:Reason><s:Text xml:lang="en">no such item</s:Text></s:Reason></s:Fault>'
)


def answer(request: bytes) -> tuple[int, str, bytes]:
    """Returns the status, Content-Type and envelope, in the request's version of SOAP."""
    envelope = ElementTree.fromstring(request)
    namespace = envelope.tag[1:].partition("}")[0]
    item = envelope.findtext(".//{urn:example:orders}item", "")
    if item in STOCK:
        price, seconds = STOCK[item]
        time.sleep(seconds)
        status, body = 200, f'<OrderResponse xmlns="urn:example:orders"><price>{price}</price></OrderResponse>'
    else:
        status, body = (400, FAULT_12) if namespace == SOAP_12 else (500, FAULT_11)
    media = "application/soap+xml" if namespace == SOAP_12 else "text/xml"
    response = f'<s:Envelope xmlns:s="{namespace}"><s:Body>{body}</s:Body></s:Envelope>'
    return status, media + "; charset=utf-8", response.encode()


class Orders(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        name = "orders.xsd" if self.path.endswith("?xsd=1") else "orders.wsdl"
        text = Path(__file__).with_name(name).read_text().replace("ADDRESS", f"http://{self.headers['Host']}/orders")
        self.reply(200, "text/xml; charset=utf-8", text.encode())

    def do_POST(self) -> None:
        self.reply(*answer(self.rfile.read(int(self.headers["Content-Length"]))))

    def reply(self, status: int, content_type: str, body: bytes, encoding: str = "") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        if encoding:
            self.send_header("Content-Encoding", encoding)
        self.end_headers()
        self.wfile.write(body)


def listen(handler: type[Orders], port: int) -> ThreadingHTTPServer:
    server = ThreadingHTTPServer(("127.0.0.1", port), handler)
    print(f"listening on http://127.0.0.1:{server.server_port}/orders", flush=True)
    return server


if __name__ == "__main__":
    listen(Orders, int(sys.argv[1]) if len(sys.argv) > 1 else 9000).serve_forever()
