package cepbench.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class LinkTest {
    /** What a wrapper whose secret is 1, 2, 3 makes of a caller in role 7. */
    private static Integer call(byte... secret) throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            InetSocketAddress address = (InetSocketAddress) listener.getLocalSocketAddress();
            new Link(address, secret).connect(7).close();
            try (Socket socket = listener.accept()) {
                return new Link(address, new byte[] {1, 2, 3}).admit(socket);
            }
        }
    }

    @Test
    void admitsOnlyTheSecret() throws IOException {
        assertEquals(7, call(new byte[] {1, 2, 3}));
        assertNull(call(new byte[] {1, 2, 4}));
        assertNull(call());
    }
}
