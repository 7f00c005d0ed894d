"""Subscribes by topic from the WSDL that the service gives, and reads a result with it."""

import sys
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

import zeep
from lxml import etree


class Sink(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        envelope = etree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
        element = client.get_element("{urn:cepbench:v1}result")
        result = element.parse(envelope.find("{*}Body")[0], client.wsdl.types)
        print("notified", result.rule, result.key)
        self.send_response(202)
        self.end_headers()


service = sys.argv[1]
client = zeep.Client(service + "/eventing?wsdl")
sink = HTTPServer(("127.0.0.1", 0), Sink)
subscribed = client.service.Subscribe(
    Delivery={"NotifyTo": {"Address": f"http://127.0.0.1:{sink.server_port}/"}},
    Expires="PT10M",
    Filter={"_value_1": "wanted", "Dialect": "http://docs.oasis-open.org/wsn/t-1/TopicExpression/Simple"},
)
print("subscribed for", subscribed.GrantedExpires)
header = etree.Element("{urn:cepbench:v1}Subscription")
header.text = subscribed.SubscriptionManager.ReferenceParameters._value_1[0]
headers = [header]
print("renewed for", client.service.Renew(Expires="PT0S", _soapheaders=headers))
print("left", client.service.GetStatus(_soapheaders=headers))
urllib.request.urlopen(service + "/emit").close()
sink.handle_request()
client.service.Unsubscribe(_soapheaders=headers)
try:
    client.service.GetStatus(_soapheaders=headers)
except zeep.exceptions.Fault as fault:
    print("fault", fault.code.partition(":")[2])
