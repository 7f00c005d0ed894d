package contract

// The environment of an engine process. Secrets stay off the command line, where
// other users could read them.
const (
	EnvListen         = "CEPBENCH_LISTEN" // host:port
	EnvToken          = "CEPBENCH_TOKEN"
	EnvAllowReset     = "CEPBENCH_ALLOW_RESET"     // "false" refuses Reset
	EnvAllowCallbacks = "CEPBENCH_ALLOW_CALLBACKS" // host names or addresses, comma-separated
	EnvAllowClients   = "CEPBENCH_ALLOW_CLIENTS"   // IP addresses, comma-separated; empty allows all
	EnvTLSCert        = "CEPBENCH_TLS_CERT"        // PEM file
	EnvTLSKey         = "CEPBENCH_TLS_KEY"         // PEM file
)
