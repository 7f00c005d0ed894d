package cepbench.kit;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The guards' decisions. Nothing here opens a socket. */
class SecurityTest {
    @Test
    void onlyALoopbackHostPassesWithoutAToken() {
        List.of("localhost", "LocalHost:80", "127.0.0.2:1", "[::1]:8080", "[0:0:0:0:0:0:0:1]")
                .forEach(host -> assertTrue(Guard.isLoopbackHost(host), host));
        List.of("", "example.org", "localhost.example.org", "127.0.0.1.example.org", "0.0.0.0", "[::]")
                .forEach(host -> assertFalse(Guard.isLoopbackHost(host), host));
    }

    @Test
    void theTokenComesAsBearerOrAsABasicPassword() {
        List.of("Bearer a:b", "bearer a:b", "Basic dTphOmI=")
                .forEach(header -> assertTrue(Guard.hasToken(header, "a:b"), header));
        List.of("", "Bearer", "Bearer a:", "Bearer a:bc", "Basic YTpi", "Basic !", "Digest a:b")
                .forEach(header -> assertFalse(Guard.hasToken(header, "a:b"), header));
    }

    @Test
    void anotherAddressThanLoopbackNeedsAToken() {
        assertThrows(IllegalArgumentException.class, () -> Config.from(Map.of("CEPBENCH_LISTEN", ":8080")));
        assertDoesNotThrow(() -> Config.from(Map.of("CEPBENCH_LISTEN", ":8080", "CEPBENCH_TOKEN", "t")));
    }

    @Test
    void aCallbackGoesToTheSubscriberOrAnAllowedHost() throws UnknownHostException {
        InetAddress remote = InetAddress.getByName("192.0.2.1");
        assertDoesNotThrow(() -> new Callback("http://192.0.2.1/", null, remote, Set.of()));
        assertDoesNotThrow(() -> new Callback("https://192.0.2.2/", null, remote, Set.of("192.0.2.2")));
        for (String url : List.of("http://192.0.2.2/", "http://127.0.0.1/", "ftp://192.0.2.1/", "http://", "a b")) {
            assertThrows(Fault.class, () -> new Callback(url, null, remote, Set.of()), url);
        }
        assertThrows(Fault.class, () -> new Callback("http://192.0.2.1/", "two\r\nlines", remote, Set.of()));
    }

    @Test
    void aCallbackWithAPasswordIsRefusedWithoutRepeatingIt() {
        for (String url : List.of("http://u:hunter2@127.0.0.1/", "ftp://u:hunter2@127.0.0.1/", "http://hunter2@a_b")) {
            String message = assertThrows(Fault.class,
                    () -> new Callback(url, null, InetAddress.getLoopbackAddress(), Set.of())).getMessage();
            assertTrue(message.contains("user or password") && !message.contains("hunter2"), message);
        }
    }
}
