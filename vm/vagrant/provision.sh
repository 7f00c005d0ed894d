#!/bin/sh
# Makes a Debian guest into the bench VM or an engine VM of a pair. Vagrant runs it as
# root, and may run it again. It fetches from Debian and the Go module proxy alone.
set -eu

# It only has to be new enough to fetch the toolchain that go.mod asks for.
go_version=1.26.8

# A guest that has everything needs no network, and keeps the Java that it was measured with.
install_packages() {
	# shellcheck disable=SC2016 # the format is dpkg's
	installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) || true
	[ "$installed" != $# ] || return 0
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Debian's Go is too old for cepbench, but fetches a newer one as a module, and checks
# it against Go's checksum database.
install_go() {
	module=golang.org/toolchain@v0.0.1-go$go_version.linux-$(dpkg --print-architecture)
	(cd / && GOPATH=/opt/go GOCACHE=/opt/go/cache /usr/bin/go mod download "$module")
	root=/opt/go/pkg/mod/$module
	chmod -R a+x "$root/bin" "$root/pkg/tool" # a module has no file modes
	ln -sf "$root/bin/go" /usr/local/bin/go
	/usr/local/bin/go version
}

case ${1:-} in
bench)
	install_packages ca-certificates openssh-client gcc libc6-dev golang-go default-jdk-headless maven
	install_go
	;;
engine)
	install_packages openssh-client default-jre-headless
	;;
*)
	echo "usage: provision.sh bench|engine" >&2
	exit 2
	;;
esac
java -version
