package interop

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cepbench/engines/native"
	"cepbench/internal/lang/rule"
	"cepbench/internal/testkit/enginetest"
	"cepbench/internal/testkit/testenv"
)

// transcript is what each client prints: the e5, Publish's and Flush's answers, and a fault.
const transcript = `result 1 exchange a<&7 [1, 2, 3, 4] t1=0 t2=1 t3=2 t4=3
accepted 4, complete true
fault Client
`

func serve(t *testing.T) (address, exchange string) {
	factory, err := native.Kind().Factory(nil)
	if err != nil {
		t.Fatal(err)
	}
	r, _ := rule.Builtin("exchange")
	return enginetest.Serve(t, factory), rule.MarshalNeutral(r)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr, cmd.Env = &stderr, append(os.Environ(), "no_proxy=127.0.0.1", "MAVEN_OPTS=-XX:TieredStopAtLevel=1 "+os.Getenv("MAVEN_OPTS"))
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, stdout, &stderr)
	}
	return strings.ReplaceAll(string(stdout), "\r\n", "\n")
}

func TestZeep(t *testing.T) {
	t.Parallel()
	address, exchange := serve(t)
	if got := run(t, testenv.Python(t, "zeep"), "testdata/zeep_client.py", address+"?wsdl", exchange); got != transcript {
		t.Errorf("got\n%s", got)
	}
}

// runJava builds a Maven project, which may read WSDLs at wsdlURL, and runs its class Client.
func runJava(t *testing.T, folder, wsdlURL, arg string) string {
	java, maven, project := testenv.Tool(t, "java"), testenv.Tool(t, "mvn"), t.TempDir()
	if err := os.CopyFS(project, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	run(t, maven, "--batch-mode", "--quiet", "--file", project, "-Dcepbench.url="+wsdlURL, "compile")
	classPath := filepath.Join(project, "target/classes") + string(os.PathListSeparator) + filepath.Join(project, "target/dependency/*")
	return run(t, java, "-XX:TieredStopAtLevel=1", "-cp", classPath, "Client", arg)
}

func TestApacheCXF(t *testing.T) {
	t.Parallel()
	address, exchange := serve(t)
	if got := runJava(t, "testdata/cxf", strings.TrimSuffix(address, "/cep"), exchange); got != transcript {
		t.Errorf("got\n%s", got)
	}
}
