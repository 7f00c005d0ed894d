// Package interop has only tests. They hold the WSDLs and the Go server to tools that
// others wrote: zeep, Apache CXF and xmllint.
package interop
