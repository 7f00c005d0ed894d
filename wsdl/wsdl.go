// Package wsdl embeds the WSDL files of the SOAP contract, which docs/contract.md describes.
package wsdl

import "embed"

// Files holds cep.wsdl, results.wsdl, subscriber.wsdl, eventing.wsdl and driver.wsdl.
// The address in NAME.wsdl is http://localhost/NAME; a server puts its own there.
//
//go:embed *.wsdl
var Files embed.FS
