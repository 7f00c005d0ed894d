package cepbench.flink;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.MessageDigest;

/**
 * Tells a job's source and sinks how to reach the wrapper. It travels inside the job, so only the cluster learns the
 * secret. A task opens its connection with the secret and its role.
 */
record Link(InetSocketAddress address, byte[] secret) implements Serializable {
    /** The source's role. A sink's role is the index of its output. */
    static final int SOURCE = -1;

    private static final int CONNECT_TIMEOUT_MS = 10_000;
    private static final int GREETING_TIMEOUT_MS = 5_000;

    /** The task's side. */
    Socket connect(int role) throws IOException {
        Socket socket = new Socket();
        try {
            socket.setTcpNoDelay(true);
            socket.connect(address, CONNECT_TIMEOUT_MS);
            DataOutputStream out = new DataOutputStream(socket.getOutputStream());
            out.write(secret);
            out.writeInt(role);
            return socket;
        } catch (IOException e) {
            socket.close();
            throw new IOException("a task cannot reach the wrapper at " + address + ": " + e.getMessage());
        }
    }

    /** The wrapper's side: returns the caller's role, or null if the caller is not one of the job's tasks. */
    Integer admit(Socket socket) {
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(GREETING_TIMEOUT_MS);
            DataInputStream in = new DataInputStream(socket.getInputStream());
            if (!MessageDigest.isEqual(secret, in.readNBytes(secret.length))) {
                return null;
            }
            int role = in.readInt();
            socket.setSoTimeout(0);
            return role;
        } catch (IOException e) {
            return null;
        }
    }
}
