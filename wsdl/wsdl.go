// Package wsdl embeds the contract. docs/contract.md says what it means.
package wsdl

import "embed"

// Files holds cep.wsdl, results.wsdl, subscriber.wsdl, eventing.wsdl and driver.wsdl.
// The address in NAME.wsdl is http://localhost/NAME; a server puts its own there.
//
//go:embed *.wsdl
var Files embed.FS
