package cepbench.kit;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The CEPBENCH_* variables of docs/contract.md. An absent text is "". */
record Config(InetSocketAddress listen, String token, Set<String> allowedCallbacks, Set<InetAddress> allowedClients,
        boolean allowReset, String tlsCert, String tlsKey) {

    static Config from(Map<String, String> env) throws UnknownHostException {
        String token = env.getOrDefault("CEPBENCH_TOKEN", "");
        String listen = env.getOrDefault("CEPBENCH_LISTEN", "");
        InetSocketAddress address = address(listen.isEmpty() ? "127.0.0.1:0" : listen);
        if (token.isEmpty() && !address.getAddress().isLoopbackAddress()) {
            throw new IllegalArgumentException(
                    listen + " is not a loopback address, so it needs a token: set CEPBENCH_TOKEN");
        }
        String reset = env.getOrDefault("CEPBENCH_ALLOW_RESET", "");
        Object allowReset = reset.isEmpty() ? Boolean.TRUE : FieldType.BOOL.parse(reset);
        if (allowReset == null) {
            throw new IllegalArgumentException("CEPBENCH_ALLOW_RESET is \"" + reset + "\"; it must be true or false");
        }
        String cert = env.getOrDefault("CEPBENCH_TLS_CERT", "");
        String key = env.getOrDefault("CEPBENCH_TLS_KEY", "");
        if (cert.isEmpty() != key.isEmpty()) {
            throw new IllegalArgumentException("TLS needs both CEPBENCH_TLS_CERT and CEPBENCH_TLS_KEY");
        }
        Set<String> hosts = Arrays.stream(env.getOrDefault("CEPBENCH_ALLOW_CALLBACKS", "").split(","))
                .map(host -> withoutBrackets(host.strip()).toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
        Set<InetAddress> clients = new HashSet<>();
        for (String client : env.getOrDefault("CEPBENCH_ALLOW_CLIENTS", "").split(",")) {
            if (!client.isBlank()) {
                clients.add(InetAddress.getByName(client.strip()));
            }
        }
        return new Config(address, token, hosts, clients, (Boolean) allowReset, cert, key);
    }

    boolean allowsClient(InetAddress client) {
        return allowedClients.isEmpty() || allowedClients.contains(client);
    }

    private static InetSocketAddress address(String text) throws UnknownHostException {
        int colon = text.lastIndexOf(':');
        if (colon < 0 || !(FieldType.INT.parse(text.substring(colon + 1)) instanceof Long port)
                || port < 0 || port > 65_535) {
            throw new IllegalArgumentException("CEPBENCH_LISTEN is \"" + text + "\"; it must be host:port");
        }
        return colon == 0 ? new InetSocketAddress(port.intValue())
                : new InetSocketAddress(InetAddress.getByName(text.substring(0, colon)), port.intValue());
    }

    /** Takes the brackets off an IPv6 address. */
    static String withoutBrackets(String host) {
        return host.startsWith("[") && host.endsWith("]") ? host.substring(1, host.length() - 1) : host;
    }

    String scheme() {
        return tlsCert.isEmpty() ? "http" : "https";
    }
}
